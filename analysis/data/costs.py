"""Derives one metric from raw counts: those of a peer, and those of a call graph."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import compress
from operator import mul
from statistics import median_low
from typing import NamedTuple

from tlscost.metrics import Engine, is_handshake_step
from tlscost.store.callgrind import Costs, Profile
from tlscost.store.measurements import PeerCosts, Span
from tlscost.tls.libraries import TRAITS

_DEEPEST_CALL_CHAIN = 40
_HANDSHAKE_ROOTS = {name for each in TRAITS.values() for name in each.handshake_functions}
_is_handshake_step = cache(is_handshake_step)


class CostEntry(NamedTuple):
    step: str
    operation: str
    cost: int


@dataclass(frozen=True)
class DerivedCosts:
    totals: list[int]  # the handshake's, for each sample
    steps: list[CostEntry]  # the handshake of the median sample, so they sum exactly to its total
    outside: dict[str, int]  # set-up, payload and single certificates, each its own median
    reused: int
    is_split: bool  # into operations

    @property
    def total(self) -> int:
        return sum(entry.cost for entry in self.steps)

    @property
    def by_step(self) -> Counter[str]:
        """Each is one call of the library's function that steps through a handshake."""
        return _sums((entry.step, entry.cost) for entry in self.steps)

    @property
    def by_operation(self) -> Counter[str]:
        return _sums((entry.operation, entry.cost) for entry in self.steps)


def _sums(costs: Iterable[tuple[str, int]]) -> Counter[str]:
    sums: dict[str, int] = {}
    for name, cost in costs:
        sums[name] = sums.get(name, 0) + cost
    return Counter(sums)


@dataclass(frozen=True)
class Weigher:
    """Turns counts into one metric, less the timer's overhead."""

    factors: list[int]
    overheads: list[int]  # for each sample

    @staticmethod
    def of(
        counters: list[str], timer_overhead: list[list[int]], weights: Mapping[str, int]
    ) -> "Weigher | None":
        """None if a counter that the metric needs was not counted."""
        if not weights.keys() <= set(counters):
            return None
        factors = [weights.get(counter, 0) for counter in counters]
        return Weigher(factors, [sum(map(mul, factors, counts)) for counts in timer_overhead])

    def weigh(self, counts: list[int]) -> int:
        return sum(map(mul, self.factors, counts))

    def samples(self, samples: list[list[int]], intervals: int) -> list[int]:
        return _net(self._weighed(samples), [intervals * each for each in self.overheads])

    def spans(self, spans: list[Span]) -> list[list[int]]:
        """For each sample, the cost of each span."""
        return [
            _net(
                self._weighed([span.samples[index] for span in spans]),
                [span.intervals * overhead for span in spans] if overhead else [],
            )
            for index, overhead in enumerate(self.overheads)
        ]

    def _weighed(self, rows: list[list[int]]) -> list[int]:
        factors = self.factors
        if factors[0] == sum(factors) == 1:  # a plain counter, as every timing is
            return [counts[0] for counts in rows]
        return [sum(map(mul, factors, counts)) for counts in rows]


def _net(values: list[int], overheads: list[int]) -> list[int]:
    """The overhead is a median, so a span with almost nothing in it can read less than that."""
    if not any(overheads):
        return values
    return [a - b if a > b else 0 for a, b in zip(values, overheads, strict=True)]


def derive(costs: PeerCosts, weights: Mapping[str, int]) -> DerivedCosts | None:
    """None if a counter that the metric needs was not counted."""
    weigher = Weigher.of(costs.counters, costs.timer_overhead, weights)
    if weigher is None:
        return None
    by_sample = weigher.spans(costs.spans)
    is_inside = [_is_handshake_step(span.step) for span in costs.spans]
    totals = [sum(compress(values, is_inside)) for values in by_sample]
    median = sorted(range(len(totals)), key=totals.__getitem__)[(len(totals) - 1) // 2]
    steps, outside = [], defaultdict(list)
    for index, (step, operation, _, _) in enumerate(costs.spans):
        if is_inside[index]:
            steps.append(CostEntry(step, operation, by_sample[median][index]))
        else:
            outside[step].append([values[index] for values in by_sample])
    return DerivedCosts(
        totals,
        steps,
        {step: median_low(map(sum, zip(*parts, strict=True))) for step, parts in outside.items()},
        weigher.weigh(costs.reused),
        costs.is_split,
    )


def event_weigher(profile: Profile, metric: str) -> Callable[[Costs], int]:
    weights = Engine.CALLGRIND.weights[metric]
    return Weigher([weights.get(event, 0) for event in profile.events], []).weigh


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
            parts[name] = 1.0 if name in _HANDSHAKE_ROOTS else asked / (sum(arcs.values()) or 1)
    return parts
