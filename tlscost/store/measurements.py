"""The lines of a results folder that hold counts: of handshakes, records and primitives."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

import msgspec

from tlscost.metrics import COMPONENT_OF, DIRECTIONS, PEERS, Engine
from tlscost.store.cell import Cell
from tlscost.store.schema import Count, Stored, decoding, require, require_known, written
from tlscost.tls.primitives import COLD, WARM

STATUSES = ("ok", "failed", "unsupported")
OPERATION_NAME = re.compile(r"[a-z][a-z0-9_]{0,47}")
CHECKS = ("known_answer", "round_trip")
_OF_THE_ENGINE = "that of the engine"

Samples = list[list[Count]]  # for each sample, a count for each counter
SomeEntry = TypeVar("SomeEntry", bound="Entry")


class Entry(Stored, frozen=True):
    """One line of a `.jsonl` file."""

    def check(self) -> None:
        """Raises ValueError for what the fields' types let through."""

    def to_line(self) -> str:
        return msgspec.json.encode(self, enc_hook=dict).decode() + "\n"

    @classmethod
    def from_line(cls: type[SomeEntry], line: str | bytes) -> SomeEntry:
        """Raises ValueError for anything but a whole, well-formed entry."""
        with decoding():
            entry = msgspec.json.decode(line, type=cls)
        entry.check()
        return entry


class _EngineEntry(Entry, frozen=True, kw_only=True):
    engine: Engine
    status: str = written("ok")
    reason: str = written("")
    origin: str = written(_OF_THE_ENGINE)  # stored for those who read the file itself

    def __post_init__(self) -> None:
        if self.origin is _OF_THE_ENGINE:
            msgspec.structs.force_setattr(self, "origin", Engine.named(self.engine).origin)

    def check(self) -> None:
        require_known("status", self.status, STATUSES)
        require(self.origin == self.engine.origin, "origin")


def _check_samples(counters: list[str], overhead: Samples, parts: Sequence[Samples]) -> None:
    require(set(map(len, parts)) == {len(overhead)} and bool(overhead), "samples")
    require(set(map(len, chain(overhead, *parts))) == {len(counters)} and bool(counters), "counts")


class Span(NamedTuple):
    """One operation within one step, without the operations nested in it."""

    step: str
    operation: str
    intervals: Count  # how many times each sample includes the timer's overhead
    samples: Samples


class Resources(Stored, frozen=True):
    heap_peak_bytes: Count
    heap_largest_bytes: Count
    stack_peak_bytes: Count
    sent_bytes: Count
    round_trips: Count
    context_bytes: Count


class PeerCosts(Stored, frozen=True):
    resources: Resources | None  # an imported profile has none
    counters: list[str]
    spans: list[Span]
    timer_overhead: Samples  # of one empty interval
    reused: list[Count]  # the part of the handshake's counts that was simulated elsewhere
    # With a user's server: for each sample, how long the handshake waited for it and the network.
    waiting_ns: list[Count] | None = None
    # Under a load: the interrupts whose cost is in each step's counts, and that of one of them.
    interrupts: dict[str, Count] | None = None
    interrupt_cost: Count | None = None
    smallest_heap_bytes: Count | None = None
    is_split: bool = True  # False without probes: each step's cost is then under one operation

    def check(self) -> None:
        for operation in {span.operation for span in self.spans}:
            require_known("operation", operation, COMPONENT_OF)
        _check_samples(self.counters, self.timer_overhead, [span.samples for span in self.spans])
        require(len(self.reused) == len(self.counters), "counts")
        require((self.interrupts is None) == (self.interrupt_cost is None), "interrupts")


class Measurement(_EngineEntry, frozen=True, kw_only=True):
    """A line of `measurements.jsonl`: one configuration's handshake, under one engine."""

    cell: Cell
    fits_ram: bool | None = None  # whether a real chip has room for both peers, where that is known
    peers: Mapping[str, PeerCosts] = msgspec.field(default_factory=dict)

    @property
    def key(self) -> tuple[Cell, Engine]:
        return self.cell, self.engine

    def check(self) -> None:
        super().check()
        self.cell.check()
        # An import may have brought one peer alone.
        require(self.peers.keys() <= set(PEERS), "peers")
        require(bool(self.peers) == (self.status == "ok"), "peers")
        for costs in self.peers.values():
            costs.check()

    @classmethod
    def from_line(cls, line: str | bytes) -> "Measurement":
        super().from_line(line)
        return unchecked_measurements(line)[0]


class _EncodedPeers(Mapping[str, PeerCosts]):
    """Decodes a peer's counts whenever they are asked for.

    Decoded counts take seven times the memory, and most answers need few of them.
    """

    __slots__ = ("_encoded",)
    _DECODER = msgspec.json.Decoder(PeerCosts)

    def __init__(self, encoded: dict[str, msgspec.Raw]) -> None:
        self._encoded = encoded

    def __getitem__(self, peer: str) -> PeerCosts:
        return self._DECODER.decode(self._encoded[peer])

    def __contains__(self, peer: object) -> bool:
        return peer in self._encoded

    def __iter__(self) -> Iterator[str]:
        return iter(self._encoded)

    def __len__(self) -> int:
        return len(self._encoded)


class _EncodedMeasurement(Measurement, frozen=True, kw_only=True):
    peers: dict[str, msgspec.Raw] = msgspec.field(default_factory=dict)  # type: ignore[assignment]


_ENCODED_MEASUREMENTS = msgspec.json.Decoder(_EncodedMeasurement)


def unchecked_measurements(lines: str | bytes) -> list[Measurement]:
    """Only for lines that `from_line` has accepted. Their counts stay encoded until needed."""
    return [
        Measurement(**each.as_dict()).replace(peers=_EncodedPeers(each.peers))
        for each in _ENCODED_MEASUREMENTS.decode_lines(lines)
    ]


def unchecked_costs(line: bytes, peer: str) -> PeerCosts:
    """Only for a line that `from_line` has accepted."""
    return _EncodedPeers(_ENCODED_MEASUREMENTS.decode(line).peers)[peer]


RecordKey = tuple[str, Engine, str]


def record_key(cell: Cell, engine: Engine) -> RecordKey:
    """Each protocol frames and protects a record in its own way."""
    return cell.suite.cipher, engine, cell.protocol


class Transfer(NamedTuple):
    """One size of application data, sent in as few records as hold it."""

    size_bytes: Count
    records: Count
    wire_bytes: Count
    intervals: Count  # how many times each sample includes the timer's overhead
    samples: Samples


class DirectionCosts(Stored, frozen=True):
    counters: list[str]
    transfers: list[Transfer]
    timer_overhead: Samples


class RecordMeasurement(_EngineEntry, frozen=True, kw_only=True, omit_defaults=False):
    """A line of `records.jsonl`: one cipher's record phase, under one engine."""

    cell: Cell  # the connection that carried the transfers
    encrypt_then_mac: bool | None = None
    directions: dict[str, DirectionCosts] = msgspec.field(default_factory=dict)

    @property
    def key(self) -> RecordKey:
        return record_key(self.cell, self.engine)

    def check(self) -> None:
        super().check()
        self.cell.check()
        is_ok = self.status == "ok"
        require(set(self.directions) == (set(DIRECTIONS) if is_ok else set()), "directions")
        require((self.encrypt_then_mac is not None) == is_ok, "encrypt_then_mac")
        for costs in self.directions.values():
            transfers = costs.transfers
            _check_samples(costs.counters, costs.timer_overhead, [t.samples for t in transfers])
            require(all(0 < each.records <= each.size_bytes for each in transfers), "sizes")


class PrimitiveKey(NamedTuple):
    operation: str
    size_bytes: int | None  # None for work that has no size, as a signature or a key's set-up
    engine: Engine


class PrimitiveMemory(Stored, frozen=True):
    heap_peak_bytes: Count  # with what the key's set-up holds
    heap_largest_bytes: Count
    stack_peak_bytes: Count
    context_bytes: Count  # the state, which the caller places


class PrimitiveCosts(Stored, frozen=True):
    """One run costs a sample, less that sample's timer overhead, divided by `runs`."""

    counters: list[str]
    runs: Count  # in each sample; above 1 only where one run is too short for a timer
    samples: Samples
    timer_overhead: Samples  # of as many runs of an empty operation
    memory: PrimitiveMemory
    # Under a load: the interrupts whose cost is in the one sample, and that of one of them.
    interrupts: Count | None = None
    interrupt_cost: Count | None = None


class PrimitiveMeasurement(_EngineEntry, frozen=True, kw_only=True, omit_defaults=False):
    """A line of `primitives.jsonl`: one operation at one size, under one engine."""

    operation: str
    size_bytes: Count | None
    family: str = ""
    context: str = ""  # COLD or WARM, where a context keeps tables or blinding values
    checks: list[str] = msgspec.field(default_factory=list)  # those of CHECKS that it passed
    costs: PrimitiveCosts | None = None
    # What a link of this operation and its key's set-up adds. None where tlscost links nothing.
    code_bytes: Count | None = None
    static_ram_bytes: Count | None = None
    code_sha256: str = ""  # of an algorithm that is not the library's, and so not in the manifest

    @property
    def key(self) -> PrimitiveKey:
        return PrimitiveKey(self.operation, self.size_bytes, self.engine)

    def check(self) -> None:
        super().check()
        require_known("context", self.context, ("", COLD, WARM))
        for name in self.checks:
            require_known("check", name, CHECKS)
        require(bool(OPERATION_NAME.fullmatch(self.operation)), "operation")
        require((self.status == "ok") == bool(self.costs) == bool(self.checks), "status")
        require(self.size_bytes != 0, "size")
        if costs := self.costs:
            _check_samples(costs.counters, costs.timer_overhead, [costs.samples])
            require(costs.runs > 0, "runs")
            require((costs.interrupts is None) == (costs.interrupt_cost is None), "interrupts")
