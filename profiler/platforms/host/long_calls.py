"""Counts a very long exponentiation with the caches simulated for only its opening.

Simulating caches takes nine tenths of callgrind's time there. But the call is one loop, and if that
fits the first-level caches, it misses only on its first round.
"""

from graphlib import CycleError, TopologicalSorter

from tlscost.store.callgrind import Call, Costs, Profile

# From about 3,500 bits. Below that, two starts of Valgrind cost more than they save.
LEAST_INSTRUCTIONS = 300_000_000
# No processor runs that many in less, so this spares most calls the question.
LEAST_NATIVE_S = 0.01
OPENING_SHARE = 1 / 25

_ACCESSES = ("Dr", "Dw")
_FIRST_LEVEL_MISSES = ("I1mr", "D1mr", "D1mw")
_LAST_LEVEL_MISSES = ("ILmr", "DLmr", "DLmw")
# At this rate, the misses after the opening would add 0.005% to the estimated cycles.
_MOST_REFETCHES_PER_INSTRUCTION = 5e-6


def completed(whole: Profile, opening: Profile) -> Profile | None:
    """`whole` lacks the caches' events, and gets the opening's. None if those do not stand for it.

    Misses are taken as they are. Reads and writes, which are in no metric, are scaled.
    """
    if not _fits_first_level(opening):
        return None
    profile = Profile(opening.events, opening.descriptions)
    for function, costs in whole.own.items():
        counts = dict(zip(opening.events, opening.own.get(function, opening.zero()), strict=True))
        for event in _ACCESSES:
            counts[event] = counts[event] * costs[0] // max(counts["Ir"], 1)
        counts.update(zip(whole.events, costs, strict=True))
        profile.own_costs(function)[:] = counts.values()
    try:
        for callee in TopologicalSorter(whole.calls).static_order():
            _add_calls_of(callee, whole, profile)
    except CycleError:
        return None
    return profile


def _fits_first_level(opening: Profile) -> bool:
    """A line's first use misses both levels. A miss of the first alone is a line fetched again."""
    total = dict(zip(opening.events, opening.total(), strict=True))
    first, last = (
        sum(map(total.__getitem__, e)) for e in (_FIRST_LEVEL_MISSES, _LAST_LEVEL_MISSES)
    )
    return last > 0 and first - last <= _MOST_REFETCHES_PER_INSTRUCTION * total["Ir"]


def _add_calls_of(callee: str, whole: Profile, profile: Profile) -> None:
    """Its callers share its cache events by their instructions, and no rounding loses one."""
    callers = {name: calls[callee] for name, calls in whole.calls.items() if callee in calls}
    left: Costs = profile.inclusive(callee)
    for caller, call in sorted(callers.items()):
        shares = (each * call.costs[0] // max(left[0], 1) for each in left)
        counts = dict(zip(profile.events, shares, strict=True))
        counts.update(zip(whole.events, call.costs, strict=True))
        profile.add_call(caller, callee, Call(call.count, list(counts.values())))
        left = [each - taken for each, taken in zip(left, counts.values(), strict=True)]
