"""One search from its start to its files, in a folder that lets it go on where it stopped."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from tlscost import __version__
from tlscost.errors import InputError, MeasurementError
from tlscost.profiler.backends.interface import Library
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build import cache, requirements
from tlscost.profiler.credentials.generated import fingerprints
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.plan import HandshakePlan
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.profiler.tuning.options import OPTIMISATION, Option, TunedBuild
from tlscost.profiler.tuning.outputs import Outputs
from tlscost.profiler.tuning.search import Choice, Search, Space
from tlscost.profiler.tuning.trials import (
    CANDIDATES,
    ReadFigures,
    Trials,
    forget,
    run_plan,
    try_once,
)
from tlscost.store.cell import Cell
from tlscost.store.folder import check_writable, locked
from tlscost.store.manifest import FILE_NAME, Manifest, read_manifest, unreadable
from tlscost.store.schema import Stored, decoding
from tlscost.store.tuning import RUN, WINNER, Candidate, Figures, Findings, Limits
from tlscost.text.files import decode, read_bytes, write_atomically

SETTINGS = "tuning.json"
MOST_COMBINATIONS = 256
_START = Path(CANDIDATES, "start")


@dataclass(frozen=True, kw_only=True)
class Goal:
    peer: str
    limits: Limits
    only: Collection[str]  # the options that may change; none means all
    kept: Collection[str]
    exhaustive: bool = False
    stops_at_a_fit: bool = False  # and does not look for the fastest one


@dataclass(frozen=True)
class Task:
    plan: HandshakePlan
    cell: Cell  # the resumed handshake's, if there is one
    goal: Goal
    out: Path
    others: Sequence[Scenario] = ()  # connections whose modules stay too. No candidate runs them


@dataclass(frozen=True)
class Tuned:
    findings: Findings
    optimisation: str  # the best one's, as Os
    build: TunedBuild  # the best one
    file_names: tuple[str, ...]  # of what a winner ships; the first is its header
    earlier_files: list[str]  # if nothing fits, what is there of an earlier winner


def check(out: Path, plan: HandshakePlan) -> None:
    """All that can be refused before anything is built."""
    is_empty = not out.exists() or (out.is_dir() and not any(out.glob("[!.]*")))
    if not is_empty and not (out / SETTINGS).is_file():
        raise InputError(f"{out} exists and is no folder of `tlscost tune`. Pass a new --out.")
    check_writable(out, "--out")
    plan.check_keys_outside(out)
    _read_settings(out / SETTINGS)
    core = plan.target.core
    requirements.require(*(requirements.purposes_of(core.family) if core else plan.engines))


def start_of(out: Path) -> Manifest | None:
    """That of the search in the folder, if it has got past its start."""
    folder = out / _START / RUN
    has_gone_on = any(each != out / _START for each in out.glob(f"{CANDIDATES}/*"))
    return read_manifest(folder) if has_gone_on and (folder / FILE_NAME).is_file() else None


def tune(task: Task, read: ReadFigures, progress: Progress) -> Tuned:
    plan = task.plan
    backend = backend_named(plan.build.library_name)
    start = backend.build(plan.build, plan.target, plan.jobs, progress)
    if start.missing_peer == task.goal.peer:
        raise InputError(
            f"this configuration has no {task.goal.peer}. Pass --peer {start.peers[0]}."
        )
    keys = plan.ensure_credentials(progress)
    scenario = Scenario(task.cell, keys[task.cell.level], plan.record_options)
    tuner = backend.tuner(start, scenario, task.goal.peer, task.others)
    space = _space(task.goal, tuner.options, progress)
    tried: dict[Choice, Candidate] = {}

    def measure(stage: str, choices: Sequence[Choice]) -> list[Figures | None]:
        tried.update(zip(choices, trials.try_all(stage, choices, progress), strict=True))
        if reason := tried[space.start].reason:
            raise MeasurementError(f"the build fails once unused modules are dropped: {reason}")
        return [tried[choice].figures for choice in choices]

    with _folder(task, start, fingerprints(keys), tuner.file_names[0]):
        trials = Trials(plan, tuner, space, task.out, Outputs(task.out, progress), read)
        if start_of(task.out) is None:
            forget(task.out / _START)  # it may be of another device
        whole = replace(plan, links_whole=True)
        as_given = try_once(whole, task.out / _START, read, Progress(progress))
        if as_given.reason:
            raise InputError(
                f"the start cannot make this connection: {as_given.reason}. "
                "Choose another, or change --library, --config or --define."
            )
        search, goal = Search(space, task.goal.limits, measure), task.goal
        best = search.first_fit() if goal.stops_at_a_fit else search.run(exhaustive=goal.exhaustive)
        findings = Findings(as_given, list(tried.values()), tried[best], task.goal.limits)
        earlier = []
        if findings.fits(findings.best):
            _deliver(trials, best, findings.best, progress)
        else:
            earlier = [name for name in (*tuner.file_names, WINNER) if (task.out / name).exists()]
    level = trials.settings(best)[OPTIMISATION]
    return Tuned(findings, level, trials.build(best), tuner.file_names, earlier)


def _space(goal: Goal, options: list[Option], progress: Progress) -> Space:
    by_name = {option.short_name: option for option in options}
    if idle := sorted(set(goal.only) - by_name.keys()):
        progress.note(f"Not searched, as of no use or not safe here: {', '.join(idle)}.")
    if both := sorted(set(goal.only) & set(goal.kept)):
        progress.note(f"Not searched, since --keep overrides --options: {', '.join(both)}.")
    free = set(goal.only or by_name) - set(goal.kept)
    space = Space([option for name, option in by_name.items() if name in free])
    if goal.exhaustive and len(space.everything) > MOST_COMBINATIONS:
        raise InputError(
            f"--exhaustive would build {len(space.everything):,} candidates, and "
            f"{MOST_COMBINATIONS} is the most. Name fewer with --options."
        )
    return space


class _Basis(Stored, frozen=True):
    """All that a candidate's figures depend on, beside its own options."""

    connection: dict[str, str | int]
    peer: str
    start: str
    seed: int
    keys: dict[str, str]
    harness: str


@contextmanager
def _folder(task: Task, start: Library, keys: dict[str, str], header: str) -> Iterator[None]:
    """Other limits or options may go on in it, since no candidate's figures depend on them."""
    plan, file = task.plan, task.out / SETTINGS
    key_type = {"client_key_type": plan.client_key_type} if plan.client_key_type else {}
    settings = _Basis(
        connection=task.cell.to_fields() | plan.record_options.as_dict() | key_type,
        peer=task.goal.peer,
        start=cache.digest(start.key),
        seed=plan.seed,
        keys=keys,
        harness=start.harness.host_sha256()
        if plan.target.is_host
        else start.harness.device_sha256(),
    ).as_dict()
    task.out.mkdir(parents=True, exist_ok=True)
    with locked(task.out):
        before = _read_settings(file)
        if differing := [name for name, value in settings.items() if before.get(name) != value]:
            # A start that could not connect leaves nothing worth keeping.
            if any(task.out.glob(f"{CANDIDATES}/*/{header}")):
                fix = "Use the same flags and keys (--credentials), or pass a new --out."
                if differing == ["start"]:
                    fix = "Use the same build and the same release of tlscost, or pass a new --out."
                if "harness" in differing and "connection" not in differing:
                    fix = "It was measured with another harness, so pass a new --out."
                raise InputError(
                    f"{task.out} holds a search that differs in: {', '.join(differing)}. {fix}"
                )
            forget(task.out / _START)
            write_atomically(file, msgspec.json.format(msgspec.json.encode(settings)) + b"\n")
        yield


def _read_settings(file: Path) -> dict[str, object]:
    if not file.exists():
        return {}
    try:
        with decoding():
            return msgspec.json.decode(decode(read_bytes(file, 2**20)), type=_Basis).as_dict()
    except ValueError as error:
        fix = "It tells what the candidates were measured with. Restore it, or pass a new --out."
        raise unreadable(str(file), error, __version__, fix) from error


def _deliver(trials: Trials, choice: Choice, best: Candidate, progress: Progress) -> None:
    """The winner's files. They replace an earlier winner's only once the header is proved."""
    out, draft = trials.out, trials.out / f".{WINNER}.draft"
    progress.note("Running the winner's header, with its records.")
    header = best.folder / trials.tuner.file_names[0]
    plan = replace(trials.plan, build=trials.request(choice, header), records=True)
    shutil.rmtree(draft, ignore_errors=True)  # a killed search may have left it
    try:
        if run_plan(plan, draft, Progress(progress)) or trials.read(draft) != best.figures:
            raise MeasurementError(
                f"the winner's header does not give the figures in {best.folder}. "
                "Something has changed since they were taken: pass a new --out."
            )
        for name, text in trials.build(choice).files.items():
            trials.outputs.write(out / name, text)
        trials.outputs.replace_results(out / WINNER, draft)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
