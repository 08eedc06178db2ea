"""The sweep: decides what is left to measure, and records each cell as it finishes."""

import platform
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tlscost import __version__
from tlscost.errors import InputError
from tlscost.folder import Journal, check_destination, open_journal
from tlscost.levels import Level
from tlscost.manifest import FORMAT_VERSION, Manifest
from tlscost.measurements import Cell, Measurement
from tlscost.profiler import (
    callgrind_engine,
    machine,
    papi_engine,
    record_phase,
    requirements,
)
from tlscost.profiler.bench import Bench, Pending
from tlscost.profiler.credentials import default_root, ensure_credentials
from tlscost.profiler.library import Library, compiler_version
from tlscost.profiler.papi_engine import PapiEngine
from tlscost.profiler.programs import Programs, build_programs, harness_sha256, prepare_programs
from tlscost.profiler.progress import Progress
from tlscost.profiler.rehearsal import Rehearsal
from tlscost.profiler.rig import open_rig
from tlscost.record_measurements import RecordMeasurement
from tlscost.selection import Selection
from tlscost.suites import Suite


@dataclass(frozen=True, kw_only=True)
class Plan:
    library: str
    preset: str
    suites: Selection
    levels: list[Level]
    engines: list[str]
    exact: bool
    records: bool
    jobs: int
    seed: int
    shard: tuple[int, int]
    payload_bytes: int
    credentials: Path | None
    time_budget_s: float
    timeout_s: float | None


@dataclass(frozen=True)
class Outcome:
    statuses: Counter[str]  # of the selected cells, each by its worst engine
    already_done: int
    failures: list[Measurement]
    ciphers: int
    cipher_failures: list[RecordMeasurement]


def run_sweep(plan: Plan, out: Path, progress: Progress) -> Outcome:
    check_destination(out)
    keys = plan.credentials or default_root()
    if keys.resolve().is_relative_to(out.resolve()):
        raise InputError(
            f"the keys in {keys} would lie inside {out}, and results get passed around. "
            "Keep --credentials outside --out."
        )
    requirements.require("keys", *plan.engines)
    programs = prepare_programs(plan.library, plan.preset, plan.jobs, progress)
    library = programs.library
    cells, carriers = _cells(plan, programs)
    fingerprints = ensure_credentials(keys, plan.levels, plan.jobs, progress)

    with open_rig(
        keys, seed=plan.seed, exact=plan.exact, jobs=plan.jobs, timeout_s=plan.timeout_s
    ) as rig:
        timer, engines = None, {}
        if callgrind_engine.NAME in plan.engines:
            engines[callgrind_engine.NAME] = callgrind_engine.settings(exact=plan.exact)
        if papi_engine.NAME in plan.engines:
            timed = build_programs(library, timed=True, jobs=plan.jobs)
            timer = PapiEngine(rig, timed, plan.time_budget_s)
            engines[papi_engine.NAME] = timer.settings()
        with open_journal(out, _manifest(plan, library, fingerprints, engines)) as journal:
            bench = Bench(rig, programs, timer, out, progress)
            already_done = _measure_cells(bench, journal, cells, plan.engines)
            _measure_records(bench, journal, carriers, plan.engines)
            return _outcome(journal, cells, carriers, plan.engines, already_done)


def _measure_cells(bench: Bench, journal: Journal, cells: list[Cell], engines: list[str]) -> int:
    """Returns how many were done before."""
    done = journal.cells.entries
    pending = _pending({cell: [done.get((cell, e)) for e in engines] for cell in cells}, engines)
    bench.measure("Measuring", pending, (), lambda results, _: journal.cells.append(results))
    return len(cells) - len(pending)


def _measure_records(
    bench: Bench, journal: Journal, carriers: list[Cell], engines: list[str]
) -> None:
    def keep(results: list[Measurement], rehearsals: dict[Cell, Rehearsal]) -> None:
        journal.records.append(record_phase.to_records(m, rehearsals.get(m.cell)) for m in results)

    done = journal.records.entries
    found = {cell: [done.get((cell.suite.cipher, e)) for e in engines] for cell in carriers}
    bench.measure("Measuring records", _pending(found, engines), record_phase.TRANSFER_SIZES, keep)


def _pending(
    found: Mapping[Cell, Sequence[Measurement | RecordMeasurement | None]], engines: list[str]
) -> Pending:
    """A failure may have been the machine's, so it is tried again."""
    left = {
        cell: [e for e, m in zip(engines, entries, strict=True) if not m or m.status == "failed"]
        for cell, entries in found.items()
    }
    return {cell: names for cell, names in left.items() if names}


def _cells(plan: Plan, programs: Programs) -> tuple[list[Cell], list[Cell]]:
    """This shard's handshakes, and the connections that carry its record phase."""
    version = programs.library.source.version
    suites = plan.suites.among(programs.suite_ids)
    if not suites:
        raise InputError(
            f"mbedTLS {version} has none of those suites. "
            "`tlscost suites --suites all` with the same --library lists what it has."
        )

    def shard(suites: list[Suite], levels: list[Level], payload_bytes: int) -> list[Cell]:
        cells = [
            Cell(
                library=version,
                suite_id=suite.id,
                level=level.name,
                group=group_of(suite, level),
                payload_bytes=payload_bytes,
            )
            for level in levels
            for suite in suites
        ]
        index, count = plan.shard
        return sorted(cells, key=lambda cell: cell.rank)[index - 1 :: count]

    carriers = record_phase.carriers(suites, programs.suite_ids) if plan.records else []
    return shard(suites, plan.levels, plan.payload_bytes), shard(carriers, plan.levels[:1], 0)


def group_of(suite: Suite, level: Level) -> str:
    return {"ECDH": level.curve, "DH": level.dh_group}.get(suite.agreement, "")


def _outcome(
    journal: Journal, cells: list[Cell], carriers: list[Cell], engines: list[str], already_done: int
) -> Outcome:
    order = ("failed", "unsupported", "ok")
    worst = [
        min((journal.cells.entries[cell, e] for e in engines), key=lambda m: order.index(m.status))
        for cell in cells
    ]
    records = [journal.records.entries[c.suite.cipher, e] for c in carriers for e in engines]
    return Outcome(
        Counter(each.status for each in worst),
        already_done,
        [each for each in worst if each.status == "failed"],
        len(carriers),
        [each for each in records if each.status == "failed"],
    )


def _manifest(
    plan: Plan,
    library: Library,
    fingerprints: dict[str, str],
    engines: dict[str, dict[str, object]],
) -> Manifest:
    return {
        "format_version": FORMAT_VERSION,
        "tlscost_version": __version__,
        "seed": plan.seed,
        "library": {"version": library.source.version, "source_sha256": library.source.sha256},
        "credentials": fingerprints,
        "engines": engines,
        "machines": [machine.cpu_model()],
        "build": {
            "preset": library.preset.name,
            "architecture": platform.machine(),
            "compiler": compiler_version(),
            "flags": library.flags,
            "c_library": machine.c_library(),
            "harness_sha256": harness_sha256(),
            "configuration": library.configuration,
        },
    }
