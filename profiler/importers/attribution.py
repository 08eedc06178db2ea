"""Splits a call graph that was made elsewhere into steps and operations.

Such a graph has one node for each function, whoever called it. The cost of each call is exact, so
totals are too. Where several callers share a function, what it spends below is divided among them
in proportion to the cost of their calls.
"""

import re
from collections import defaultdict

from tlscost.errors import MeasurementError
from tlscost.metrics import RECEIVE, SEND, UNATTRIBUTED
from tlscost.profiler.backends.registry import OPERATION_OF
from tlscost.profiler.sweep.attribution import CostAccumulator, source_name
from tlscost.store.callgrind import Costs, Profile, add_costs, reachable

_ROOTS = ("mbedtls_ssl_handshake", "mbedtls_ssl_handshake_step")
_PAYLOAD = {SEND: "mbedtls_ssl_write", RECEIVE: "mbedtls_ssl_read"}
_STEP = re.compile(r"(?:mbedtls_)?ssl_(write|parse|handshake)_(\w+)")
_SENT_BY_EITHER = ("certificate", "change_cipher_spec", "finished")
_STEPS = [
    *("client_hello", "server_hello", "server_certificate", "server_key_exchange"),
    *("certificate_request", "server_hello_done", "client_certificate", "client_key_exchange"),
    *("certificate_verify", "client_change_cipher_spec", "client_finished", "new_session_ticket"),
    *("server_change_cipher_spec", "server_finished", "wrapup"),
]
_REGIONS = [SEND, RECEIVE, *_STEPS, UNATTRIBUTED]
# Of a handshake's records only Finished is protected. The other protected ones are these callers'.
_PROTECTED = {
    "finished_write": ("record_encrypt", ("mbedtls_ssl_write", "mbedtls_ssl_close_notify")),
    "finished_parse": ("record_decrypt", ("mbedtls_ssl_read",)),
}
_DEEPEST_CHAIN = 60
_MOST_CHAINS = 100_000


def attribute_graph(profile: Profile, peer: str) -> CostAccumulator:
    """Raises MeasurementError unless the profile holds one handshake of that peer."""
    root = next((name for name in _ROOTS if name in profile.own), None)
    if root is None:
        raise MeasurementError(
            f"it never calls {_ROOTS[0]}; profile a program that keeps its symbols"
        )
    if f"mbedtls_ssl_handshake_{peer}_step" not in profile.own:
        raise MeasurementError(f"it holds no TLS 1.2 {peer}, though its name says so")
    if (count := profile.call_count("mbedtls_ssl_derive_keys")) != 1:
        raise MeasurementError(f"it holds {count} key derivations, and one handshake has one")
    walk = _Walk(profile, peer)
    walk.descend([root], UNATTRIBUTED, profile.inclusive(root))
    for step, function in _PAYLOAD.items():
        # Either can run the handshake itself, and then its cost is not the payload's.
        if function in profile.own and root not in profile.calls[function]:
            walk.accumulator.add(_REGIONS.index(step), [], profile.inclusive(function))
    return walk.accumulator


class _Walk:
    def __init__(self, profile: Profile, peer: str) -> None:
        self.accumulator = CostAccumulator(_REGIONS, len(profile.events))
        self._profile = profile
        self._peer = peer
        self._chains = 0
        operations = {name: OPERATION_OF.get(source_name(name), "") for name in profile.own}
        self._functions_of: dict[str, list[str]] = defaultdict(list)
        for name, operation in operations.items():
            self._functions_of[operation].append(name)
        self._worth_entering = _with_callers(
            profile, [n for n, op in operations.items() if op and not op.startswith("record_")]
        )

    def descend(self, chain: list[str], step: str, costs: Costs) -> None:
        """Attributes `costs`: what the last function spends under this chain of callers."""
        self._chains += 1
        if self._chains > _MOST_CHAINS or len(chain) > _DEEPEST_CHAIN:
            raise MeasurementError("its call graph is too tangled to be a handshake's")
        function = chain[-1]
        whole = self._profile.inclusive(function)
        left, record_layer = list(costs), self._profile.zero()
        for callee, call in self._profile.calls[function].items():
            inner_step = self._step_of(function, callee) or step
            if callee not in chain and (callee in self._worth_entering or inner_step != step):
                share = _share(costs, call.costs, whole)
                add_costs(left, share, -1)
                self.descend([*chain, callee], inner_step, share)
            elif _handles_records(callee):
                add_costs(record_layer, _share(costs, call.costs, whole))
        if OPERATION_OF.get(source_name(function)) in _PROTECTED:
            add_costs(left, self._attribute_protection(chain, step, record_layer), -1)
        self.accumulator.add(_REGIONS.index(step), chain, left)

    def _attribute_protection(self, chain: list[str], step: str, record_layer: Costs) -> Costs:
        """`record_layer` is what Finished spends in the record layer, cipher included."""
        operation, other_callers = _PROTECTED[OPERATION_OF[source_name(chain[-1])]]
        functions = self._functions_of[operation]
        everyones, cipher = list(record_layer), self._profile.zero()
        for caller in self._profile.own.keys() & other_callers:
            if self._profile.calls[caller].keys().isdisjoint(_ROOTS):
                add_costs(everyones, self._profile.inclusive(caller))
        for function in functions:
            add_costs(cipher, self._profile.inclusive(function))
        share = list(map(min, _share(cipher, record_layer, everyones), record_layer))
        self.accumulator.add(_REGIONS.index(step), [*chain, *functions[:1]], share)
        return share

    def _step_of(self, caller: str, callee: str) -> str | None:
        match = _STEP.fullmatch(source_name(callee))
        if match is None or not caller.endswith("_step"):
            return None
        verb, message = match.groups()
        if message in _SENT_BY_EITHER:
            sent_by_client = (verb == "write") == (self._peer == "client")
            message = f"{'client' if sent_by_client else 'server'}_{message}"
        return message if message in _STEPS else None


def _handles_records(function: str) -> bool:
    return source_name(function).endswith(
        ("_write_record", "_read_record", "_handshake_msg", "_msg_ext")
    )


def _share(costs: Costs, part: Costs, whole: Costs) -> Costs:
    """Rounds down, so that what is left for the caller is never negative."""
    return [c * p // w if w else 0 for c, p, w in zip(costs, part, whole, strict=True)]


def _with_callers(profile: Profile, functions: list[str]) -> set[str]:
    callers = defaultdict(list)
    for caller, callees in profile.calls.items():
        for callee in callees:
            callers[callee].append(caller)
    return reachable(functions, callers)
