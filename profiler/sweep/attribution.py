"""Adds up one peer's counts by step and operation, whichever engine took them."""

from collections.abc import Iterable, Mapping, Sequence

from tlscost.errors import MeasurementError
from tlscost.metrics import CHAIN, OTHER, is_handshake_step
from tlscost.profiler.sweep.operations import missing_operations, operation_at
from tlscost.profiler.sweep.result_lines import Fields, Lines, region_names
from tlscost.store.callgrind import Costs, add_costs
from tlscost.store.measurements import Cell, Span

_Key = tuple[int, str]


class Ledger:
    def __init__(self, regions: list[str], counter_count: int) -> None:
        self.regions = regions
        self._counter_count = counter_count
        self._counts: dict[_Key, Costs] = {}
        self._intervals: dict[_Key, int] = {}

    def bill(
        self,
        region: int,
        call_chain: Iterable[str],
        counts: Sequence[int],
        *,
        sign: int = 1,
        intervals: int = 0,
    ) -> None:
        name = self.regions[region]
        has_operations = is_handshake_step(name) or name.startswith(CHAIN)
        key = (region, operation_at(call_chain) if has_operations else OTHER)
        add_costs(self._counts.setdefault(key, [0] * self._counter_count), counts, sign)
        self._intervals[key] = self._intervals.get(key, 0) + intervals

    def total(self) -> Costs:
        total = [0] * self._counter_count
        for counts in self._counts.values():
            add_costs(total, counts)
        return total

    def operations(self) -> set[str]:
        return {
            operation
            for (region, operation), counts in self._counts.items()
            if any(counts) and is_handshake_step(self.regions[region])
        }

    def spans(self, cell: Cell, peer: str) -> list[Span]:
        """One sample. Raises unless every operation that the cell needs was seen."""
        if missing := missing_operations(cell, peer, self.operations()):
            raise MeasurementError(
                f"{peer}: no cost was seen for {', '.join(missing)}; "
                "this library does that work in functions that tlscost does not know"
            )
        if any(min(counts) < 0 for counts in self._counts.values()):
            raise MeasurementError(f"{peer}: an operation cost more than the step that holds it")
        return [
            Span(self.regions[key[0]], key[1], self._intervals[key], [self._counts[key]])
            for key in sorted(self._counts)
        ]


def ledger_of_probes(lines: Lines, functions: Mapping[int, str], counter_count: int) -> Ledger:
    """From the harness's `span` lines. `functions` names the probed functions' addresses."""
    ledger = Ledger(region_names(lines), counter_count)
    places: list[tuple[int, list[str]]] = []
    for span in lines.all("span"):
        parent, name = int(span["parent"]), int(span["name"])
        if parent < 0:
            places.append((name, []))
        else:
            region, chain = places[parent]
            places.append((region, [*chain, functions.get(name, "")]))
        ledger.bill(*places[-1], counts_of(span, counter_count), intervals=int(span["intervals"]))
    return ledger


def counts_of(fields: Fields, counter_count: int) -> list[int]:
    return [int(count) for count in fields["counts"].split(",")[:counter_count]]
