"""What one line of `measurements.jsonl` holds: one cell, under one engine."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from tlscost.metrics import COMPONENT_OF, ENGINES, PEERS, origin_of
from tlscost.tls.levels import LEVEL_NAMES
from tlscost.tls.protocols import CLIENT_AUTHS, PROTOCOLS, RESUMPTIONS, Variant
from tlscost.tls.suites import KEY_EXCHANGES, TLS13_KEY_EXCHANGES, Suite, catalogue, suite_with

STATUSES = ("ok", "failed", "unsupported")


@dataclass(frozen=True, kw_only=True)
class Cell:
    target: str = "host"
    library: str
    protocol: str = "tls1.2"
    resume: str = "none"
    client_auth: str = "no"
    suite_id: int
    key_exchange: str | None = None  # only in TLS 1.3, whose suites name none
    level: str
    group: str
    payload_bytes: int
    reply_bytes: int | None = None  # what the server sends, where that is not `payload_bytes`

    @property
    def suite(self) -> Suite:
        if self.key_exchange:
            return suite_with(self.suite_id, self.key_exchange)
        return catalogue()[self.suite_id]

    @property
    def variant(self) -> Variant:
        return Variant(self.protocol, self.resume, self.client_auth)

    @property
    def server_bytes(self) -> int:
        return self.payload_bytes if self.reply_bytes is None else self.reply_bytes

    @property
    def rank(self) -> tuple[int | str, ...]:
        """Orders cells the same way whatever order they were measured in."""
        return (
            LEVEL_NAMES.index(self.level),
            *self.variant.rank,
            (*KEY_EXCHANGES, "").index(self.suite.key_exchange),
            self.suite_id,
            self.group,
            self.payload_bytes,
            self.server_bytes,
        )

    def to_fields(self) -> dict[str, Any]:
        return {axis: value for axis, value in vars(self).items() if value is not None}

    @staticmethod
    def from_fields(fields: dict[str, Any]) -> "Cell":
        cell = Cell(**fields)
        require(cell.suite_id in catalogue() and cell.level in LEVEL_NAMES, "cell")
        require(cell.protocol in PROTOCOLS and cell.resume in RESUMPTIONS, "cell")
        require(cell.client_auth in CLIENT_AUTHS and isinstance(cell.group, str), "cell")
        if cell.key_exchange is not None:
            require(cell.key_exchange in TLS13_KEY_EXCHANGES and cell.suite.is_tls13, "cell")
        require(are_counts([cell.suite_id, cell.payload_bytes, cell.server_bytes]), "cell")
        require(all(isinstance(axis, str | int) for axis in fields.values()), "cell")
        return cell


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
    resources: Resources | None  # an imported profile has none
    counters: list[str]
    spans: list[Span]
    timer_overhead: list[list[int]]  # for each sample, the counts of one empty interval
    reused: list[int]  # the part of the handshake's counts that was simulated elsewhere
    # With a user's server: for each sample, how long the handshake waited for it and the network.
    waiting_ns: list[int] | None = None
    # Under a load: the interrupts whose cost is in each step's counts, and that of one of them.
    interrupts: dict[str, int] | None = None
    interrupt_cost: int | None = None
    smallest_heap_bytes: int | None = None


_OPTIONAL_COSTS = ("waiting_ns", "interrupts", "interrupt_cost", "smallest_heap_bytes")


@dataclass(frozen=True)
class Measurement:
    cell: Cell
    engine: str
    status: str = "ok"
    reason: str = ""
    origin: str = "measured"
    fits_ram: bool | None = None  # whether a real chip has room for both peers, where that is known
    peers: Mapping[str, PeerCosts] = field(default_factory=dict)

    @property
    def key(self) -> tuple[Cell, str]:
        return self.cell, self.engine

    def to_line(self) -> str:
        peers = {
            peer: {**vars(costs), "resources": costs.resources and asdict(costs.resources)}
            for peer, costs in self.peers.items()
        }
        for costs in peers.values():
            for name in _OPTIONAL_COSTS:
                if costs[name] is None:
                    del costs[name]
        fields = {**vars(self), "cell": self.cell.to_fields(), "peers": peers}
        if self.fits_ram is None:
            del fields["fits_ram"]
        return json.dumps(fields, separators=(",", ":")) + "\n"

    @staticmethod
    def from_line(line: str) -> "Measurement":
        """Raises ValueError for anything but a whole, well-formed measurement."""
        with well_formed():
            fields = json.loads(line)
            peers = {peer: _peer_costs(costs) for peer, costs in fields["peers"].items()}
            cell = Cell.from_fields(fields["cell"])
            read = Measurement(**{**fields, "cell": cell, "peers": peers})
            check_labels(read.engine, read.status, read.reason, read.origin)
            require(read.fits_ram is None or isinstance(read.fits_ram, bool), "fits_ram")
            # An import may have brought one peer alone.
            require(set(peers) <= set(PEERS) and bool(peers) == (read.status == "ok"), "peers")
        return read

    @staticmethod
    def from_line_lazily(line: str, parse_whole: Callable[[], "Measurement"]) -> "Measurement":
        """Reads the labels, and leaves the counts to `parse_whole` until they are first used.

        The counts are nearly all of a line, and most commands want one engine's, or a few cells'.
        """
        labels, found, counts = line.partition(',"peers":{"')
        if not found or not counts.endswith("}}}\n"):
            return parse_whole()
        with well_formed():
            fields = json.loads(labels + "}")
            cell = Cell.from_fields(fields["cell"])
            read = Measurement(**{**fields, "cell": cell, "peers": _DeferredPeers(parse_whole)})
            check_labels(read.engine, read.status, read.reason, read.origin)
        return read if read.status == "ok" and fields.keys() >= _LABELS else parse_whole()


_LABELS = {"cell", "engine", "status", "reason", "origin"}


class _DeferredPeers(Mapping[str, PeerCosts]):
    def __init__(self, parse_whole: Callable[[], Measurement]) -> None:
        self._parse_whole = parse_whole

    @cached_property
    def _peers(self) -> Mapping[str, PeerCosts]:
        return self._parse_whole().peers

    def __getitem__(self, peer: str) -> PeerCosts:
        return self._peers[peer]

    def __iter__(self) -> Iterator[str]:
        return iter(self._peers)

    def __len__(self) -> int:
        return len(self._peers)


def _peer_costs(fields: dict[str, Any]) -> PeerCosts:
    spans = list(map(Span._make, fields["spans"]))
    resources = None if fields["resources"] is None else Resources(**fields["resources"])
    costs = PeerCosts(**{**fields, "resources": resources, "spans": spans})
    require(bool(spans and costs.timer_overhead), "spans")
    steps, operations, intervals, samples = zip(*spans, strict=True)
    rows = [*costs.timer_overhead, costs.reused, *chain.from_iterable(samples)]
    require(set(operations) <= COMPONENT_OF.keys(), "operation")
    require(set(map(type, (*costs.counters, *steps))) == {str}, "name")
    require(set(map(len, samples)) == {len(costs.timer_overhead)}, "samples")
    require(set(map(len, rows)) == {len(costs.counters)})
    sizes = vars(resources).values() if resources else ()
    require(are_counts([*chain.from_iterable(rows), *intervals, *sizes, *(costs.waiting_ns or ())]))
    require((costs.interrupts is None) == (costs.interrupt_cost is None), "interrupts")
    extras = [
        each for each in (costs.interrupt_cost, costs.smallest_heap_bytes) if each is not None
    ]
    require(
        are_counts([0, *extras, *({} if costs.interrupts is None else costs.interrupts).values()])
    )
    return costs


@contextmanager
def well_formed() -> Iterator[None]:
    """Turns every way in which JSON can have the wrong shape into a ValueError."""
    try:
        yield
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"a field is missing or unknown: {error}") from error


def check_labels(engine: str, status: str, reason: str, origin: str) -> None:
    require(engine in ENGINES and origin == origin_of(engine), "engine or origin")
    require(status in STATUSES and isinstance(reason, str), "status")


def are_counts(values: list[Any]) -> bool:
    return set(map(type, values)) == {int} and min(values) >= 0 and max(values) < 2**53


def require(holds: bool, what: str = "counts") -> None:
    if not holds:
        raise ValueError(f"unusable {what}")
