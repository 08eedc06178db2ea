"""The sweep: decides what is left to measure, and records each cell as it finishes."""

import platform
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tlscost import __version__
from tlscost.errors import InputError, MeasurementError
from tlscost.folder import Journal, check_destination, open_journal
from tlscost.levels import Level
from tlscost.manifest import FORMAT_VERSION, Manifest
from tlscost.measurements import Cell, Measurement
from tlscost.profiler import cache, callgrind_engine, machine, papi_engine, requirements
from tlscost.profiler.callgrind_engine import CallgrindEngine
from tlscost.profiler.credentials import default_root, ensure_credentials
from tlscost.profiler.library import Library, compiler_version
from tlscost.profiler.papi_engine import PapiEngine
from tlscost.profiler.programs import Programs, build_programs, harness_sha256, prepare_programs
from tlscost.profiler.progress import Progress
from tlscost.profiler.rehearsal import Rehearsal, rehearse
from tlscost.profiler.rig import Rig, not_measured, open_rig
from tlscost.profiler.workers import UnsupportedError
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
    cells = _cells(plan, programs)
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
            left = {cell: _engines_left(journal, cell, plan.engines) for cell in cells}
            pending = {cell: names for cell, names in left.items() if names}
            if pending:
                _Sweep(rig, programs, timer, journal, progress).measure(pending, out)
            return _outcome(journal, cells, plan.engines, len(cells) - len(pending))


@dataclass(frozen=True)
class _Sweep:
    rig: Rig
    programs: Programs
    timer: PapiEngine | None
    journal: Journal
    progress: Progress

    def measure(self, pending: dict[Cell, list[str]], out: Path) -> None:
        with cache.processor(alone=False, progress=self.progress):
            rehearsals = self._rehearse(pending)
            counted = [each for each in rehearsals if callgrind_engine.NAME in pending[each.cell]]
            timed = [each for each in rehearsals if papi_engine.NAME in pending[each.cell]]
            counter = CallgrindEngine(self.rig, self.programs, out, counted)
            timing_s = sum(map(self.timer.effort_s, timed)) if self.timer else 0
            self.progress.begin("Measuring", len(counted) + len(timed), counter.effort_s + timing_s)
            counter.run(self._record, self.progress)
        if self.timer and timed:
            if self.timer.counters.absent:
                self.progress.note(
                    f"PAPI cannot count {' or '.join(self.timer.counters.absent)}: "
                    f"{machine.why_no_hardware_counters()}. Going on with CPU time."
                )
            with cache.processor(alone=True, progress=self.progress):
                self.timer.run(timed, self._record, self.progress)

    def _rehearse(self, pending: dict[Cell, list[str]]) -> list[Rehearsal]:
        def record_all(cell: Cell, error: MeasurementError) -> None:
            self.journal.append(not_measured(cell, engine, error) for engine in pending[cell])

        runnable = [cell for cell in pending if cell.suite_id in self.programs.suite_ids]
        for cell in pending:
            if cell.suite_id not in self.programs.suite_ids:
                lacks = f"this build of mbedTLS {cell.library} lacks the suite"
                reason = "a suite of TLS 1.3, not of TLS 1.2" if cell.suite.is_tls13 else lacks
                record_all(cell, UnsupportedError(reason))
        rehearsals = []
        self.progress.begin("Rehearsing", len(runnable), len(runnable))
        with rehearse(self.rig, self.programs, runnable) as results:
            for cell, result in results:
                if isinstance(result, Rehearsal):
                    rehearsals.append(result)
                else:
                    record_all(cell, result)
                self.progress.advance(1, 1)
        return rehearsals

    def _record(self, measurement: Measurement) -> None:
        self.journal.append([measurement])
        self.progress.advance(1, 0)


def _cells(plan: Plan, programs: Programs) -> list[Cell]:
    version = programs.library.source.version
    suites = plan.suites.among(programs.suite_ids)
    if not suites:
        raise InputError(
            f"mbedTLS {version} has none of those suites. "
            "`tlscost suites --suites all` with the same --library lists what it has."
        )
    cells = [
        Cell(
            library=version,
            suite_id=suite.id,
            level=level.name,
            group=group_of(suite, level),
            payload_bytes=plan.payload_bytes,
        )
        for level in plan.levels
        for suite in suites
    ]
    index, count = plan.shard
    return sorted(cells, key=lambda cell: cell.rank)[index - 1 :: count]


def group_of(suite: Suite, level: Level) -> str:
    return {"ECDH": level.curve, "DH": level.dh_group}.get(suite.agreement, "")


def _engines_left(journal: Journal, cell: Cell, engines: list[str]) -> list[str]:
    """A failure may have been the machine's, so it is tried again."""
    done = {engine: journal.measurements.get((cell, engine)) for engine in engines}
    return [engine for engine, found in done.items() if found is None or found.status == "failed"]


def _outcome(journal: Journal, cells: list[Cell], engines: list[str], already_done: int) -> Outcome:
    order = ("failed", "unsupported", "ok")
    worst = [
        min((journal.measurements[cell, e] for e in engines), key=lambda m: order.index(m.status))
        for cell in cells
    ]
    failures = [measurement for measurement in worst if measurement.status == "failed"]
    return Outcome(Counter(each.status for each in worst), already_done, failures)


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
