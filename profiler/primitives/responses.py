"""Reads the program's answers, wherever it ran."""

from dataclasses import dataclass

from tlscost.errors import MeasurementError
from tlscost.profiler.primitives.digests import require_right_digest
from tlscost.profiler.primitives.requests import Case
from tlscost.profiler.sweep.attribution import counts_of
from tlscost.profiler.sweep.result_lines import Lines
from tlscost.store.primitives import PrimitiveCosts, PrimitiveMemory

Samples = list[list[int]]


@dataclass(frozen=True)
class Reading:
    checks: list[str]
    costs: PrimitiveCosts


def blocks_of(greeting: Lines) -> dict[str, int]:
    """The operations that the program has, each with the bytes of its block."""
    return {line["name"]: int(line["block_bytes"]) for line in greeting.all("operation")}


def raise_any_failure(lines: Lines) -> Lines:
    if refusals := lines.all("refused"):
        raise MeasurementError(f"the program refused the operation: {refusals[0]['reason']}")
    if failures := lines.all("failed"):
        raise MeasurementError(failures[0]["message"])
    return lines


def samples_of(lines: Lines, counter_count: int) -> tuple[Samples, Samples]:
    """The operation's counts, and the empty operation's. Their regions take turns."""
    regions = {int(span["name"]): counts_of(span, counter_count) for span in lines.all("span")}
    counts = [regions[number] for number in range(len(regions))]
    return counts[1::2], counts[::2]


def can_repeat(case: Case, checked: Lines) -> bool:
    """Whether a second call on one state does the work of the first.

    A key's set-up that holds heap does not: it first wipes and frees what the last key took.
    """
    holds_heap = int(checked.one("memory")["heap_peak_bytes"]) > 0
    return case.is_brief and bool(case.size_bytes or not holds_heap)


def reading_of(
    case: Case,
    checked: Lines,
    counters: list[str],
    samples: Samples,
    overhead: Samples,
    runs: int = 1,
) -> Reading:
    """`checked` answers an order with checks."""
    require_right_digest(case, checked)
    measured = checked.one("measured")
    sizes = {name: int(value) for name, value in checked.one("memory").items()}
    memory = PrimitiveMemory(**sizes, context_bytes=int(measured["context_bytes"]))
    checks = [name for name in measured["checks"].split(",") if name]
    return Reading(checks, PrimitiveCosts(counters, runs, samples, overhead, memory))
