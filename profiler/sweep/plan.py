"""What a sweep is asked for, what is left of that in a folder, and how it went."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.credentials.generated import Credentials, default_root, ensure_credentials
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep import record_phase
from tlscost.profiler.sweep.confirmation import UnsupportedError, not_measured
from tlscost.profiler.sweep.matrix import Axes, cells_of, suites_by_protocol, why_impossible
from tlscost.profiler.sweep.traffic import Traffic
from tlscost.store.folder import Entry, Journal, Log, check_destination
from tlscost.store.footprints import Footprint
from tlscost.store.load import LoadCase
from tlscost.store.measurements import Cell, Measurement
from tlscost.store.record_options import LinkSettings
from tlscost.store.records import RecordMeasurement, record_key
from tlscost.tls.levels import Level
from tlscost.tls.protocols import PROTOCOL_NAMES
from tlscost.tls.selection import Selection, all_suites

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
    axes: Axes
    link: LinkSettings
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
    links_whole: bool = False  # footprints are of the build as it is, with all that it has
    own: Credentials | None = None  # the user's, as a level beside `levels`
    load: LoadCase = field(default_factory=LoadCase)
    smallest_heap: bool = False

    @property
    def keys(self) -> Path:
        return self.credentials or default_root()

    @property
    def caps_heaps(self) -> bool:
        return self.smallest_heap or bool(self.load.heap_caps)

    def ensure_credentials(self, progress: Progress) -> dict[str, Credentials]:
        made = ensure_credentials(self.keys, self.levels, self.jobs, progress)
        return {**made, self.own.level.name: self.own} if self.own else made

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
    impossible: dict[Cell, str]  # those of `cells` that get a row with a reason, and no connection


@dataclass(frozen=True)
class Outcome:
    statuses: Counter[str]  # of the selected cells, each by its worst engine
    already_done: int
    failures: list[Measurement]
    unsupported: Counter[str]  # the reasons
    too_large: list[Measurement]  # emulated, but not to be run on the real chip
    cipher_statuses: Counter[str]
    cipher_failures: list[RecordMeasurement]
    footprints: list[Footprint] = field(default_factory=list)
    without_smallest_heap: list[Measurement] = field(default_factory=list)  # each with why


def lay_out(
    plan: Plan, version: str, available: Collection[int], credentials: Mapping[str, Credentials]
) -> Work:
    suites = suites_by_protocol(plan.suites, plan.axes, available)
    for protocol, each in suites.items():
        if not each:
            raise InputError(
                f"mbedTLS {version} has none of those suites for {PROTOCOL_NAMES[protocol]}. "
                "`tlscost suites --suites all` lists what a --library or --config has."
            )
    levels = [each.level for each in credentials.values()]

    def has_keys(cell: Cell) -> bool:
        return cell.suite.key_exchange in ("", *credentials[cell.level].key_exchanges)

    def obstacle(cell: Cell) -> str:
        if not has_keys(cell):
            served = ", ".join(credentials[cell.level].key_exchanges)
            return f"these certificates serve {served}, and not {cell.suite.key_exchange}"
        return why_impossible(cell, credentials[cell.level].level, plan.link)

    def shard(cells: list[Cell]) -> list[Cell]:
        index, count = plan.shard
        return cells[index - 1 :: count]

    cells = cells_of(plan.target, version, suites, levels, plan.payload_bytes, plan.axes)
    # A named suite of TLS 1.3 stands for four key exchanges, so it is a family too.
    named = {c for c in cells if c.suite_id in plan.suites.named and not c.suite.is_tls13}
    cells = [cell for cell in cells if has_keys(cell) or cell in named] or cells
    possible = [cell for cell in cells if not obstacle(cell)]
    candidates = suites_by_protocol(all_suites(), Axes(plan.axes.protocols), available)
    spare = [c for c in cells_of(plan.target, version, candidates, levels, 0) if not obstacle(c)]
    if plan.build.config:
        spare = record_phase.sole_connection(possible) or spare
    carriers = record_phase.carriers(possible, spare, available) if plan.records else []
    cells = shard(cells)
    return Work(cells, shard(carriers), {cell: why for cell in cells if (why := obstacle(cell))})


def carry_out(work: Work, engines: list[str], measure: Measure, journal: Journal) -> Outcome:
    """Measures what the journal lacks."""

    def keep_records(results: list[Measurement], traffic: Traffic | None) -> None:
        journal.records.append(record_phase.to_records(each, traffic) for each in results)

    cells, records = journal.cells.entries, journal.records.entries
    pending = _pending({c: [cells.get((c, e)) for e in engines] for c in work.cells}, engines)
    journal.cells.append(
        not_measured(cell, engine, UnsupportedError(reason))
        for cell, reason in work.impossible.items()
        for engine in pending.get(cell, ())
    )
    possible = {cell: names for cell, names in pending.items() if cell not in work.impossible}
    measure("Measuring", possible, (), lambda results, _: journal.cells.append(results))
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
        Counter(each.reason for each in worst if each.status == "unsupported"),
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
