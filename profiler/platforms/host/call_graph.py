"""Turns a worker's callgrind dump into costs by step and operation.

Callgrind names each function that is `needs_callers` with its whole chain of callers, so every
cost has one place, and nested operations are never counted twice.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from tlscost.errors import MeasurementError
from tlscost.metrics import OTHER, is_handshake_step
from tlscost.profiler.backends.registry import OPERATION_OF
from tlscost.profiler.sweep.attribution import CostAccumulator, operation_at, source_name
from tlscost.store.callgrind import Costs, Profile, add_costs

REGION = "tlscost_region_"
EXCLUDED = "tlscost_unbilled_"
_REUSED = "tlscost_reused_"
# The harness's own functions amid TLS's work. What they call is counted; they are not.
_GLUE = (REGION, _REUSED, "tlscost_glue_", "__wrap_")
_CALLERS = re.compile(r"'(?!\d).*")


def needs_callers(symbol: str) -> bool:
    is_glue = symbol.startswith(_GLUE) and not symbol.startswith(REGION)
    return is_glue or source_name(symbol) in OPERATION_OF


@dataclass(frozen=True)
class Attribution:
    accumulator: CostAccumulator
    reused: Costs
    profile: Profile  # TLS's work alone, under one root for each region, reused calls included


def attribute(dump: Profile, regions: list[str], reused: Sequence[Profile] = ()) -> Attribution:
    """`reused` holds the profile of each call that the peer was handed, in order."""
    accumulator = CostAccumulator(regions, len(dump.events))
    profile = _flatten(dump, regions)
    reused_costs = dump.zero()
    reused_seen = 0

    def adjust(region: int, chain: list[str], costs: Costs, sign: int) -> None:
        accumulator.add(region, chain, costs, sign=sign)
        for caller, callee in pairwise(_plain_name(name, regions) for name in chain):
            add_costs(profile.call(caller, callee).costs, costs, sign)

    for context in dump.own:
        chain = _chain(context)
        if not chain:
            if needs_callers(context.partition("'")[0]) and any(dump.inclusive(context)):
                raise MeasurementError(f"callgrind did not name the callers of {context[:60]}")
            continue
        region, function = int(chain[0].removeprefix(REGION)), chain[-1]
        inclusive = dump.inclusive(context)
        accumulator.add(region, chain, inclusive)
        if len(chain) > 1:
            accumulator.add(region, chain[:-1], inclusive, sign=-1)
        if function.startswith(_GLUE):
            adjust(region, chain, dump.own[context], -1)
            add_costs(profile.own[_plain_name(function, regions)], dump.own[context], -1)
        if function.startswith(_REUSED):
            if operation_at(chain) == OTHER and is_handshake_step(regions[region]):
                callers = " < ".join(name for name in chain[::-1] if not name.startswith(_GLUE))
                raise MeasurementError(
                    f"a long computation ran in no operation that tlscost knows: {callers[:200]}"
                )
            call = reused[int(function.removeprefix(_REUSED))]
            call_costs = call.total()
            adjust(region, chain, call_costs, 1)
            add_costs(reused_costs, call_costs)
            _graft(profile, call, under=function)
            reused_seen += 1
    if reused_seen != len(reused):
        raise MeasurementError("callgrind's dump lacks the place of a reused call")
    if accumulator.total() != profile.total():
        raise MeasurementError("callgrind's inclusive costs do not add up to its total")
    return Attribution(accumulator, reused_costs, profile)


def _chain(context: str) -> list[str]:
    """The callers from its region down to the function. Empty if callgrind gave none."""
    chain = []
    for name in context.split("'"):
        if not name.isdigit():  # a depth of recursion
            chain.append(name)
        if name.startswith(REGION):
            return chain[::-1]
    return []


def _plain_name(context: str, regions: list[str]) -> str:
    name = _CALLERS.sub("", context) if "'" in context else context
    return f"[{regions[int(name.removeprefix(REGION))]}]" if name.startswith(REGION) else name


def _flatten(dump: Profile, regions: list[str]) -> Profile:
    """The part of the graph under the regions, with one node for each function."""
    caches = [text for text in dump.descriptions if " cache:" in text]
    profile = Profile(dump.events, caches)
    pending = [context for context in dump.own if context.startswith(REGION)]
    reached = set(pending)
    while pending:
        context = pending.pop()
        caller = _plain_name(context, regions)
        add_costs(profile.own_costs(caller), dump.own[context])
        for callee, call in dump.calls[context].items():
            profile.add_call(caller, _plain_name(callee, regions), call)
            if callee not in reached:
                reached.add(callee)
                pending.append(callee)
    if profile.total() != dump.total():
        raise MeasurementError("callgrind counted work outside the measured regions")
    return profile


def _graft(profile: Profile, call: Profile, under: str) -> None:
    def renamed(function: str) -> str:
        return under if function.startswith("[") else function

    for function, costs in call.own.items():
        add_costs(profile.own_costs(renamed(function)), costs)
        for callee, arc in call.calls[function].items():
            profile.add_call(renamed(function), callee, arc)
