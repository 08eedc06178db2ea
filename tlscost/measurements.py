"""What one line of `measurements.jsonl` holds: one cell, under one engine."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from tlscost.cost_model import COMPONENT_OF, ENGINES, PEERS
from tlscost.levels import LEVELS
from tlscost.suites import KEY_EXCHANGES, Suite, catalogue

STATUSES = ("ok", "failed", "unsupported")
ORIGINS = ("measured", "emulated", "predicted")


@dataclass(frozen=True, kw_only=True)
class Cell:
    target: str = "host"
    library: str
    protocol: str = "tls1.2"
    resume: str = "none"
    client_auth: str = "no"
    suite_id: int
    level: str
    group: str
    payload_bytes: int

    @property
    def suite(self) -> Suite:
        return catalogue()[self.suite_id]

    @property
    def rank(self) -> tuple[int, int, int, int]:
        """Orders cells the same way whatever order they were measured in."""
        return (
            list(LEVELS).index(self.level),
            (*KEY_EXCHANGES, "").index(self.suite.key_exchange),
            self.suite_id,
            self.payload_bytes,
        )


class Span(NamedTuple):
    """One operation within one step, without the operations nested in it."""

    step: str
    operation: str
    intervals: int  # how many times each sample includes the timer's overhead
    samples: list[list[int]]  # for each sample, a count for each counter


@dataclass(frozen=True)
class Resources:
    heap_peak_bytes: int
    heap_largest_bytes: int
    stack_peak_bytes: int
    sent_bytes: int
    round_trips: int
    context_bytes: int


@dataclass(frozen=True)
class PeerCosts:
    resources: Resources
    counters: list[str]
    spans: list[Span]
    timer_overhead: list[list[int]]  # for each sample, the counts of one empty interval
    reused: list[int]  # the part of the handshake's counts that was simulated elsewhere


@dataclass(frozen=True)
class Measurement:
    cell: Cell
    engine: str
    status: str = "ok"
    reason: str = ""
    origin: str = "measured"
    peers: dict[str, PeerCosts] = field(default_factory=dict)

    @property
    def key(self) -> tuple[Cell, str]:
        return self.cell, self.engine

    def to_line(self) -> str:
        peers = {
            peer: {**vars(costs), "resources": asdict(costs.resources)}
            for peer, costs in self.peers.items()
        }
        fields = {**vars(self), "cell": asdict(self.cell), "peers": peers}
        return json.dumps(fields, separators=(",", ":")) + "\n"

    @staticmethod
    def from_line(line: str) -> "Measurement":
        """Raises ValueError for anything but a whole, well-formed measurement."""
        try:
            fields = json.loads(line)
            peers = {peer: _peer_costs(costs) for peer, costs in fields["peers"].items()}
            read = Measurement(**{**fields, "cell": Cell(**fields["cell"]), "peers": peers})
            _require(read.cell.suite_id in catalogue() and read.cell.level in LEVELS, "cell")
            _require(_are_counts([read.cell.suite_id, read.cell.payload_bytes]), "cell")
            _require(all(isinstance(axis, str | int) for axis in vars(read.cell).values()), "cell")
            _require(read.engine in ENGINES and read.origin in ORIGINS, "engine or origin")
            _require(read.status in STATUSES and isinstance(read.reason, str), "status")
            _require(set(peers) == (set(PEERS) if read.status == "ok" else set()), "peers")
        except (KeyError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError(f"a field is missing or unknown: {error}") from error
        return read


def _peer_costs(fields: dict[str, Any]) -> PeerCosts:
    spans = [Span(*span) for span in fields["spans"]]
    costs = PeerCosts(**{**fields, "resources": Resources(**fields["resources"]), "spans": spans})
    width, sample_count = len(costs.counters), len(costs.timer_overhead)
    rows = [*costs.timer_overhead, costs.reused, *(row for span in spans for row in span.samples)]
    _require(bool(spans and sample_count), "spans")
    _require(all(span.operation in COMPONENT_OF for span in spans), "operation")
    _require(
        all(isinstance(name, str) for name in (*costs.counters, *(s.step for s in spans))), "name"
    )
    _require(all(len(span.samples) == sample_count for span in spans), "samples")
    _require(all(len(row) == width for row in rows), "counts")
    numbers = [count for row in rows for count in row]
    numbers += [*vars(costs.resources).values(), *(span.intervals for span in spans)]
    _require(_are_counts(numbers), "counts")
    return costs


def _are_counts(values: list[Any]) -> bool:
    return set(map(type, values)) == {int} and min(values) >= 0 and max(values) < 2**53


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"unusable {what}")
