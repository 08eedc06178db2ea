"""How much of each function's work in a call graph belongs to the handshake."""

from collections.abc import Callable

from tlscost.store.callgrind import Costs, Profile

_DEEPEST_CALL_CHAIN = 40
_HANDSHAKE_ROOT = "mbedtls_ssl_handshake_step"


def handshake_shares(profile: Profile, weigh: Callable[[Costs], int]) -> dict[str, float]:
    """The part of each function's work that the handshake asked for."""
    callers: dict[str, dict[str, int]] = {name: {} for name in profile.own}
    for caller, calls in profile.calls.items():
        for callee, call in calls.items():
            if callee != caller:
                callers[callee][caller] = weigh(call.costs)
    parts = dict.fromkeys(profile.own, 0.0)
    for _ in range(_DEEPEST_CALL_CHAIN):
        for name, arcs in callers.items():
            asked = sum(parts[caller] * cost for caller, cost in arcs.items())
            parts[name] = 1.0 if name == _HANDSHAKE_ROOT else asked / (sum(arcs.values()) or 1)
    return parts
