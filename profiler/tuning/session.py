"""One search from its start to its files, in a folder that lets it go on where it stopped."""

import filecmp
import json
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path

from tlscost.errors import InputError, MeasurementError
from tlscost.profiler.backends.mbedtls.library import Library
from tlscost.profiler.backends.mbedtls.tuning.header import HEADER, SDKCONFIG, sdkconfig_text
from tlscost.profiler.backends.mbedtls.tuning.options import OPTIMISATION, Option, options_for
from tlscost.profiler.backends.mbedtls.tuning.trimming import trim
from tlscost.profiler.build import cache
from tlscost.profiler.build.firmware import firmware_sha256, prepare_firmware
from tlscost.profiler.build.programs import harness_sha256, prepare_programs
from tlscost.profiler.credentials.generated import fingerprints
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.plan import Plan
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.profiler.tuning.search import Search
from tlscost.profiler.tuning.space import Choice, Space
from tlscost.profiler.tuning.trials import CANDIDATES, ReadFigures, Trials, run_plan, try_once
from tlscost.store.folder import check_writable, locked
from tlscost.store.measurements import Cell
from tlscost.store.tuning import Candidate, Figures, Findings, Limits
from tlscost.targets import HOST
from tlscost.text.files import read_bytes, write_atomically

WINNER, SETTINGS = "winner", "tuning.json"
MOST_COMBINATIONS = 256


@dataclass(frozen=True, kw_only=True)
class Task:
    plan: Plan
    cell: Cell  # the resumed handshake's, if there is one
    peer: str
    limits: Limits
    only: Collection[str]  # the options that may change; none means all
    kept: Collection[str]
    exhaustive: bool
    out: Path


@dataclass(frozen=True)
class Tuned:
    findings: Findings
    optimisation: str  # the best one's, as Os
    remarks: list[str]


def check_place(out: Path, plan: Plan) -> None:
    is_empty = not out.exists() or (out.is_dir() and not any(out.glob("[!.]*")))
    if not is_empty and not (out / SETTINGS).is_file():
        raise InputError(f"{out} exists and is no folder of `tlscost tune`. Pass a new --out.")
    check_writable(out, "--out")
    if plan.keys.resolve().is_relative_to(out.resolve()):
        raise InputError(f"the keys would lie inside {out}. Keep --credentials outside --out.")


def tune(task: Task, read: ReadFigures, progress: Progress) -> Tuned:
    plan = task.plan
    start = _start_library(task, progress)
    keys = plan.ensure_credentials(progress)
    trimmed = trim(start, Scenario(task.cell, keys[task.cell.level], plan.link), task.peer)
    options = options_for(start, trimmed, task.cell, task.peer)
    space = _space(task, options, progress)
    held = {option.name: option.values[0] for option in options}
    trials = Trials(plan, start, task.cell, task.peer, trimmed, space, held, task.out, read)
    tried: dict[Choice, Candidate] = {}

    def measure(stage: str, choices: Sequence[Choice]) -> list[Figures | None]:
        tried.update(zip(choices, trials.try_all(stage, choices, progress), strict=True))
        if reason := tried[space.start].reason:
            raise MeasurementError(f"the build fails once unused modules are dropped: {reason}")
        return [tried[choice].figures for choice in choices]

    with _folder(task, start, fingerprints(keys)):
        whole = replace(plan, links_whole=True)
        as_given = try_once(whole, task.out / CANDIDATES / "start", read, Progress())
        if as_given.reason:
            raise InputError(
                f"the start cannot make this connection: {as_given.reason}. "
                "Choose another, or change --library, --config or --define."
            )
        best = Search(space, task.limits, measure).run(exhaustive=task.exhaustive)
        findings = Findings(as_given, list(tried.values()), tried[best], task.limits)
        _deliver(trials, best if findings.fits(findings.best) else None, findings.best, progress)
    return Tuned(findings, trials.settings(best)[OPTIMISATION], trials.remarks(best))


def _start_library(task: Task, progress: Progress) -> Library:
    plan = task.plan
    if plan.target == HOST:
        library = prepare_programs(plan.build, plan.jobs, progress).library
    else:
        library = prepare_firmware(plan.target, plan.build, plan.jobs, progress).library
    if library.source.series < (2, 28):
        raise InputError("tune knows the options of mbedTLS 2.28 and 3.6. Pass such a --library.")
    if library.missing_peer == task.peer:
        raise InputError(
            f"this configuration has no {task.peer}. Pass --peer {library.settled.peers[0]}."
        )
    return library


def _space(task: Task, options: list[Option], progress: Progress) -> Space:
    by_name = {option.name.removeprefix("MBEDTLS_"): option for option in options}
    if idle := sorted(set(task.only) - by_name.keys()):
        progress.note(f"Not searched, as of no use or not safe here: {', '.join(idle)}.")
    free = set(task.only or by_name) - set(task.kept)
    space = Space([option for name, option in by_name.items() if name in free])
    if task.exhaustive and len(space.everything) > MOST_COMBINATIONS:
        raise InputError(
            f"--exhaustive would build {len(space.everything):,} candidates, and "
            f"{MOST_COMBINATIONS} is the most. Name fewer with --options."
        )
    return space


@contextmanager
def _folder(task: Task, start: Library, keys: dict[str, str]) -> Iterator[None]:
    """Other limits or options may go on in it, since no candidate's figures depend on them."""
    plan, file = task.plan, task.out / SETTINGS
    settings = {
        "connection": {**task.cell.to_fields(), **asdict(plan.link)},
        "peer": task.peer,
        "start": cache.digest(start.key),
        "seed": plan.seed,
        "keys": keys,
        "harness": harness_sha256() if plan.target == HOST else firmware_sha256(),
    }
    task.out.mkdir(parents=True, exist_ok=True)
    with locked(task.out):
        before = _read_settings(file)
        if differing := [name for name, value in settings.items() if before.get(name) != value]:
            # A start that could not connect leaves nothing worth keeping.
            if any(task.out.glob(f"{CANDIDATES}/*/{HEADER}")):
                raise InputError(
                    f"{task.out} holds a search that differs in: {', '.join(differing)}. "
                    "Use the same flags and keys (--credentials), or pass a new --out."
                )
            shutil.rmtree(task.out / CANDIDATES, ignore_errors=True)
        write_atomically(file, json.dumps(settings, indent=2) + "\n")
        yield


def _read_settings(file: Path) -> dict[str, object]:
    try:
        return dict(json.loads(read_bytes(file, 2**20))) if file.exists() else {}
    except (ValueError, TypeError, RecursionError):
        return {}


def _save_edits(out: Path, progress: Progress) -> None:
    """A header that is no candidate's has its user's lines in it."""
    header = out / HEADER
    if header.is_file() and not any(
        filecmp.cmp(header, each, shallow=False) for each in out.glob(f"{CANDIDATES}/*/{HEADER}")
    ):
        names = (out / f"{header.stem}.edited-{number}.h" for number in count(1))
        saved = header.rename(next(name for name in names if not name.exists()))
        progress.note(f"{header} differs from what tune writes, and is kept as {saved.name}.")


def _withdraw(out: Path) -> None:
    shutil.rmtree(out / WINNER, ignore_errors=True)
    for name in (HEADER, SDKCONFIG):
        (out / name).unlink(missing_ok=True)


def _deliver(trials: Trials, choice: Choice | None, best: Candidate, progress: Progress) -> None:
    """The winner's files. Those of an earlier winner go, even if none follows it."""
    out = trials.out
    _save_edits(out, progress)
    _withdraw(out)
    if choice is None:
        return
    level = trials.settings(choice)[OPTIMISATION]
    write_atomically(out / HEADER, trials.header(choice))
    write_atomically(
        out / SDKCONFIG,
        sdkconfig_text(trials.macros(choice), level, trials.peer, trials.terms(choice)),
    )
    progress.note("Running the winner's header, with its records.")
    plan = replace(trials.plan, build=trials.request(choice, out / HEADER), records=True)
    if run_plan(plan, out / WINNER, Progress()) or trials.read(out / WINNER) != best.figures:
        _withdraw(out)
        raise MeasurementError(
            f"the winner's header does not give the figures in {best.folder}. "
            "Something has changed since they were taken: pass a new --out."
        )
