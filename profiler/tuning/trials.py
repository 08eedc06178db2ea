"""Builds and runs candidates. Each is an ordinary run of its header, so `run` gives the same."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tlscost.errors import InputError, MeasurementError
from tlscost.profiler import processes
from tlscost.profiler.build import cache
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.handshakes import run_handshakes
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.plan import HandshakePlan
from tlscost.profiler.tuning.options import OPTIMISATION, TunedBuild, Tuner
from tlscost.profiler.tuning.outputs import Outputs
from tlscost.profiler.tuning.search import Choice, Space
from tlscost.store.tuning import RUN, Candidate, Change, Figures
from tlscost.text.files import write_atomically

CANDIDATES = "candidates"
# Empty, or why the build cannot make the connection. Without it, the run is taken up again.
_VERDICT = "verdict.txt"

ReadFigures = Callable[[Path], Figures]  # of a results folder


def run_plan(plan: HandshakePlan, folder: Path, progress: Progress) -> str:
    """Empty if every handshake completed, and else what the build lacks. Raises on a failure."""
    outcome = run_handshakes(plan, folder, progress)
    reasons = [each.reason for each in outcome.handshakes.having("failed")]
    reasons += [each.reason for each in outcome.records.having("failed")]
    reasons += [each.reason for each in outcome.footprints if each.status != "ok"]
    if reasons:
        raise MeasurementError(reasons[0])
    return next((each.reason for each in outcome.handshakes.having("unsupported")), "")


def forget(folder: Path) -> None:
    """Removes a candidate's results, and nothing else."""
    (folder / _VERDICT).unlink(missing_ok=True)
    shutil.rmtree(folder / RUN, ignore_errors=True)


def try_once(plan: HandshakePlan, folder: Path, read: ReadFigures, progress: Progress) -> Candidate:
    verdict = folder / _VERDICT
    if not verdict.exists():
        write_atomically(verdict, run_plan(plan, folder / RUN, progress))
    reason = verdict.read_text("utf-8", "replace")
    return Candidate(folder, None if reason else read(folder / RUN), reason)


@dataclass(frozen=True)
class Trials:
    plan: HandshakePlan  # the start's
    tuner: Tuner
    space: Space
    out: Path
    outputs: Outputs
    read: ReadFigures

    def settings(self, choice: Choice) -> dict[str, str]:
        """The options that are not searched stay as the start has them."""
        return {each.name: each.values[0] for each in self.tuner.options} | self.space.settings(
            choice
        )

    def build(self, choice: Choice) -> TunedBuild:
        changed = [each.option for each in self._changes(choice)]
        return self.tuner.configure(self.settings(choice), changed)

    def request(self, choice: Choice, header: Path) -> BuildRequest:
        level = f"-{self.settings(choice)[OPTIMISATION]}"
        return replace(self.plan.build, optimisation=level, config=header, defines=(), undefines=())

    def try_all(self, stage: str, choices: Sequence[Choice], progress: Progress) -> list[Candidate]:
        progress.begin(stage, len(choices), len(choices))
        # Two at least, since candidates share files, and wait for each other's compilers.
        jobs_each = max(self.plan.jobs // len(choices), min(self.plan.jobs, 2))
        found = {}
        with processes.in_parallel(
            lambda choice: self._try(choice, jobs_each, progress), choices, self.plan.jobs
        ) as results:
            for choice, candidate in results:
                found[choice] = candidate
                progress.advance(1, 1)
        return [found[choice] for choice in choices]

    def _try(self, choice: Choice, jobs: int, progress: Progress) -> Candidate:
        build, level = self.build(choice), self.settings(choice)[OPTIMISATION]
        folder = self.out / CANDIDATES / cache.digest(build.identity, level)[:8]
        if not (folder / _VERDICT).exists():
            forget(folder)
        for name, text in build.files.items():
            if name.endswith(".h"):
                self.outputs.write(folder / name, text)
        header = folder / self.tuner.file_names[0]
        plan = replace(self.plan, build=self.request(choice, header), jobs=jobs)
        try:
            tried = try_once(plan, folder, self.read, Progress(progress))
        except (InputError, MeasurementError) as error:
            if (folder / _VERDICT).exists():
                raise
            tried = Candidate(folder, None, str(error), is_settled=False)
        return replace(tried, changes=self._changes(choice), peer_must=build.peer_must)

    def _changes(self, choice: Choice) -> tuple[Change, ...]:
        pairs = zip(self.space.options, choice, strict=True)
        return tuple(Change(o.name, o.values[0], o.values[at]) for o, at in pairs if at)
