"""What one line of `records.jsonl` holds: one cipher's record phase, under one engine."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from tlscost.metrics import DIRECTIONS
from tlscost.store.measurements import Cell, are_counts, check_labels, require, well_formed

RecordKey = tuple[str, str, str]


def record_key(cell: Cell, engine: str) -> RecordKey:
    """Each protocol frames and protects a record in its own way."""
    return cell.suite.cipher, engine, cell.protocol


class Transfer(NamedTuple):
    """One size of application data, sent in as few records as hold it."""

    size_bytes: int
    records: int
    wire_bytes: int
    intervals: int  # how many times each sample includes the timer's overhead
    samples: list[list[int]]  # for each sample, a count for each counter


@dataclass(frozen=True)
class DirectionCosts:
    counters: list[str]
    transfers: list[Transfer]
    timer_overhead: list[list[int]]


@dataclass(frozen=True)
class RecordMeasurement:
    cell: Cell  # the connection that carried the transfers
    engine: str
    status: str = "ok"
    reason: str = ""
    origin: str = "measured"
    encrypt_then_mac: bool | None = None
    directions: dict[str, DirectionCosts] = field(default_factory=dict)

    @property
    def key(self) -> RecordKey:
        return record_key(self.cell, self.engine)

    def to_line(self) -> str:
        directions = {name: asdict(costs) for name, costs in self.directions.items()}
        fields = {**vars(self), "cell": self.cell.to_fields(), "directions": directions}
        return json.dumps(fields, separators=(",", ":")) + "\n"

    @staticmethod
    def from_line(line: str) -> "RecordMeasurement":
        """Raises ValueError for anything but a whole, well-formed measurement."""
        with well_formed():
            fields = json.loads(line)
            directions = {name: _direction(each) for name, each in fields["directions"].items()}
            cell = Cell.from_fields(fields["cell"])
            read = RecordMeasurement(**{**fields, "cell": cell, "directions": directions})
            check_labels(read.engine, read.status, read.reason, read.origin)
            is_ok = read.status == "ok"
            require(set(directions) == (set(DIRECTIONS) if is_ok else set()), "directions")
            require(isinstance(read.encrypt_then_mac, bool) == is_ok, "encrypt_then_mac")
        return read


def _direction(fields: dict[str, Any]) -> DirectionCosts:
    transfers = [Transfer(*transfer) for transfer in fields["transfers"]]
    costs = DirectionCosts(**{**fields, "transfers": transfers})
    rows = [*costs.timer_overhead, *(row for each in transfers for row in each.samples)]
    require(bool(transfers and costs.timer_overhead), "transfers")
    require(all(isinstance(name, str) for name in costs.counters), "name")
    require(all(len(each.samples) == len(costs.timer_overhead) for each in transfers), "samples")
    require(all(len(row) == len(costs.counters) for row in rows), "counts")
    require(are_counts([count for row in (*rows, *(t[:4] for t in transfers)) for count in row]))
    require(all(0 < each.records <= each.size_bytes for each in transfers), "sizes")
    return costs
