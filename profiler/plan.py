"""What a sweep is asked for, what is left of that in a folder, and how it went."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tlscost.errors import InputError
from tlscost.folder import Entry, Journal, Log, check_destination
from tlscost.footprints import Footprint
from tlscost.levels import Level
from tlscost.measurements import Cell, Measurement
from tlscost.profiler import record_phase
from tlscost.profiler.build_request import BuildRequest
from tlscost.profiler.credentials import default_root
from tlscost.profiler.traffic import Traffic
from tlscost.record_measurements import RecordMeasurement, record_key
from tlscost.selection import Selection
from tlscost.suites import Suite

Pending = dict[Cell, list[str]]  # the engines that each cell still needs
Sink = Callable[[list[Measurement], Traffic | None], None]
# Takes the stage's name, its cells and their transfers, and hands each result on once finished.
Measure = Callable[[str, Pending, Sequence[int], Sink], None]


@dataclass(frozen=True, kw_only=True)
class Plan:
    target: str
    build: BuildRequest
    suites: Selection
    levels: list[Level]
    engines: list[str]
    exact: bool
    records: bool
    footprint: bool
    jobs: int
    seed: int
    shard: tuple[int, int]
    payload_bytes: int
    credentials: Path | None
    time_budget_s: float
    timeout_s: float | None

    @property
    def keys(self) -> Path:
        return self.credentials or default_root()

    def check_places(self, out: Path) -> None:
        check_destination(out)
        if self.keys.resolve().is_relative_to(out.resolve()):
            raise InputError(
                f"the keys in {self.keys} would lie inside {out}, and results get passed around. "
                "Keep --credentials outside --out."
            )


@dataclass(frozen=True)
class Work:
    """One shard's handshakes, and the connections that carry its record phase."""

    cells: list[Cell]
    carriers: list[Cell]


@dataclass(frozen=True)
class Outcome:
    statuses: Counter[str]  # of the selected cells, each by its worst engine
    already_done: int
    failures: list[Measurement]
    too_large: list[Measurement]  # emulated, but not to be run on the real chip
    cipher_statuses: Counter[str]
    cipher_failures: list[RecordMeasurement]
    footprints: list[Footprint] = field(default_factory=list)


def group_of(suite: Suite, level: Level) -> str:
    return {"ECDH": level.curve, "DH": level.dh_group}.get(suite.agreement, "")


def cells_of(
    target: str, version: str, suites: list[Suite], levels: list[Level], payload_bytes: int
) -> list[Cell]:
    cells = [
        Cell(
            target=target,
            library=version,
            suite_id=suite.id,
            level=level.name,
            group=group_of(suite, level),
            payload_bytes=payload_bytes,
        )
        for level in levels
        for suite in suites
    ]
    return sorted(cells, key=lambda cell: cell.rank)


def lay_out(plan: Plan, version: str, available: Collection[int]) -> Work:
    suites = plan.suites.among(available)
    if not suites:
        raise InputError(
            f"mbedTLS {version} has none of those suites. "
            "`tlscost suites --suites all` with the same --library lists what it has."
        )

    def shard(suites: list[Suite], levels: list[Level], payload_bytes: int) -> list[Cell]:
        index, count = plan.shard
        return cells_of(plan.target, version, suites, levels, payload_bytes)[index - 1 :: count]

    carriers = record_phase.carriers(suites, available) if plan.records else []
    return Work(shard(suites, plan.levels, plan.payload_bytes), shard(carriers, plan.levels[:1], 0))


def carry_out(work: Work, engines: list[str], measure: Measure, journal: Journal) -> Outcome:
    """Measures what the journal lacks."""

    def keep_records(results: list[Measurement], traffic: Traffic | None) -> None:
        journal.records.append(record_phase.to_records(each, traffic) for each in results)

    cells, records = journal.cells.entries, journal.records.entries
    pending = _pending({c: [cells.get((c, e)) for e in engines] for c in work.cells}, engines)
    measure("Measuring", pending, (), lambda results, _: journal.cells.append(results))
    found = {c: [records.get(record_key(c, e)) for e in engines] for c in work.carriers}
    sizes = record_phase.TRANSFER_SIZES
    measure("Measuring records", _pending(found, engines), sizes, keep_records)

    worst = [_worst(journal.cells, [(cell, e) for e in engines]) for cell in work.cells]
    worst_records = [
        _worst(journal.records, [record_key(c, e) for e in engines]) for c in work.carriers
    ]
    return Outcome(
        Counter(each.status for each in worst),
        len(work.cells) - len(pending),
        [each for each in worst if each.status == "failed"],
        [each for each in worst if each.fits_ram is False and each.status == "ok"],
        Counter(each.status for each in worst_records),
        [each for each in worst_records if each.status == "failed"],
    )


def _worst(log: Log[Entry], keys: Sequence[object]) -> Entry:
    order = ("failed", "unsupported", "ok")
    return min((log.entries[key] for key in keys), key=lambda m: order.index(m.status))


def _pending(
    found: Mapping[Cell, Sequence[Measurement | RecordMeasurement | None]], engines: list[str]
) -> Pending:
    """A failure may have been the machine's, so it is tried again, but after what is new."""
    left = {
        cell: [e for e, m in zip(engines, entries, strict=True) if not m or m.status == "failed"]
        for cell, entries in sorted(found.items(), key=lambda item: any(item[1]))
    }
    return {cell: names for cell, names in left.items() if names}
