"""Derives one metric from a peer's raw counts."""

from dataclasses import dataclass
from operator import mul
from statistics import median_low

from tlscost.cost_model import OUTSIDE_HANDSHAKE
from tlscost.measurements import PeerCosts


@dataclass(frozen=True)
class Charge:
    step: str
    operation: str
    cost: int


@dataclass(frozen=True)
class DerivedCosts:
    totals: list[int]  # the handshake's, for each sample
    steps: list[Charge]  # the handshake of the median sample, so they sum exactly to its total
    outside: dict[str, int]  # set-up and payload, each its own median
    reused: int

    @property
    def total(self) -> int:
        return sum(charge.cost for charge in self.steps)


def derive(costs: PeerCosts, weights: dict[str, int]) -> DerivedCosts | None:
    """None if a counter that the metric needs was not counted."""
    if not weights.keys() <= set(costs.counters):
        return None
    factors = [weights.get(counter, 0) for counter in costs.counters]

    def weigh(counts: list[int]) -> int:
        return sum(map(mul, factors, counts))

    overheads = [weigh(counts) for counts in costs.timer_overhead]
    # The overhead is a median, so a span with almost nothing in it can read less than that.
    by_span = [
        [
            max(weigh(counts) - span.intervals * overhead, 0)
            for counts, overhead in zip(span.samples, overheads, strict=True)
        ]
        for span in costs.spans
    ]
    spans = list(zip(costs.spans, by_span, strict=True))
    inside = [(span, values) for span, values in spans if span.step not in OUTSIDE_HANDSHAKE]
    totals = [sum(values[sample] for _, values in inside) for sample in range(len(overheads))]
    median = sorted(range(len(totals)), key=totals.__getitem__)[(len(totals) - 1) // 2]
    return DerivedCosts(
        totals,
        [Charge(span.step, span.operation, values[median]) for span, values in inside],
        {span.step: median_low(values) for span, values in spans if span.step in OUTSIDE_HANDSHAKE},
        weigh(costs.reused),
    )
