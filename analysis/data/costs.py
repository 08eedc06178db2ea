"""Derives one metric from raw counts: those of a peer, and those of a call graph."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from operator import mul
from statistics import median_low
from typing import NamedTuple

from tlscost.metrics import Engine, is_handshake_step
from tlscost.store.callgrind import Costs, Profile
from tlscost.store.measurements import PeerCosts

_DEEPEST_CALL_CHAIN = 40
_HANDSHAKE_ROOT = "mbedtls_ssl_handshake_step"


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
    sums: Counter[str] = Counter()
    for name, cost in costs:
        sums[name] += cost
    return sums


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
        if self.factors[0] == sum(self.factors) == 1:  # a plain counter, as every timing is
            values = [counts[0] for counts in samples]
        else:
            values = [sum(map(mul, self.factors, counts)) for counts in samples]
        if not intervals:
            return values
        # The overhead is a median, so a span with almost nothing in it can read less than that.
        net = [value - intervals * each for value, each in zip(values, self.overheads, strict=True)]
        return net if min(net) >= 0 else [max(value, 0) for value in net]


def derive(costs: PeerCosts, weights: Mapping[str, int]) -> DerivedCosts | None:
    """None if a counter that the metric needs was not counted."""
    weigher = Weigher.of(costs.counters, costs.timer_overhead, weights)
    if weigher is None:
        return None
    by_span = [weigher.samples(span.samples, span.intervals) for span in costs.spans]
    inside, outside = [], defaultdict(list)
    for span, values in zip(costs.spans, by_span, strict=True):
        if is_handshake_step(span.step):
            inside.append((span, values))
        else:
            outside[span.step].append(values)
    totals = list(map(sum, zip([0] * len(weigher.overheads), *(v for _, v in inside), strict=True)))
    median = sorted(range(len(totals)), key=totals.__getitem__)[(len(totals) - 1) // 2]
    return DerivedCosts(
        totals,
        [CostEntry(span.step, span.operation, values[median]) for span, values in inside],
        {step: median_low(map(sum, zip(*parts, strict=True))) for step, parts in outside.items()},
        weigher.weigh(costs.reused),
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
            parts[name] = 1.0 if name == _HANDSHAKE_ROOT else asked / (sum(arcs.values()) or 1)
    return parts
