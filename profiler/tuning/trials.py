"""Builds and runs candidates. Each is an ordinary run of its header, so `run` gives the same."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tlscost.errors import InputError, MeasurementError
from tlscost.profiler import processes
from tlscost.profiler.backends.mbedtls.configuration.header import Macros
from tlscost.profiler.backends.mbedtls.library import Library
from tlscost.profiler.backends.mbedtls.tuning import conditions
from tlscost.profiler.backends.mbedtls.tuning.header import HEADER, header_text
from tlscost.profiler.backends.mbedtls.tuning.options import OPTIMISATION, configured
from tlscost.profiler.build import cache
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.platforms.host.sweep import run_sweep
from tlscost.profiler.platforms.qemu.sweep import run_emulated
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.plan import Plan
from tlscost.profiler.tuning.space import Choice, Space
from tlscost.store.measurements import Cell
from tlscost.store.tuning import RUN, Candidate, Change, Figures
from tlscost.targets import HOST
from tlscost.text.files import write_atomically

CANDIDATES = "candidates"
# Empty, or why the build cannot make the connection. Without it, the run is taken up again.
_VERDICT = "verdict.txt"

ReadFigures = Callable[[Path], Figures]  # of a results folder


def run_plan(plan: Plan, folder: Path, progress: Progress) -> str:
    """Empty if every handshake completed, and else what the build lacks. Raises on a failure."""
    outcome = (run_sweep if plan.target == HOST else run_emulated)(plan, folder, progress)
    reasons = [each.reason for each in outcome.failures]
    reasons += [each.reason for each in outcome.cipher_failures]
    reasons += [each.reason for each in outcome.footprints if each.status != "ok"]
    if reasons:
        raise MeasurementError(reasons[0])
    return next(iter(outcome.unsupported), "")


def try_once(plan: Plan, folder: Path, read: ReadFigures, progress: Progress) -> Candidate:
    verdict = folder / _VERDICT
    if not verdict.exists():
        write_atomically(verdict, run_plan(plan, folder / RUN, progress))
    reason = verdict.read_text("utf-8", "replace")
    return Candidate(folder, None if reason else read(folder / RUN), reason)


@dataclass(frozen=True)
class Trials:
    plan: Plan  # the start's
    start: Library
    cell: Cell
    peer: str
    trimmed: Macros
    space: Space
    held: dict[str, str]  # the options that the search leaves as they are
    out: Path
    read: ReadFigures

    def settings(self, choice: Choice) -> dict[str, str]:
        return self.held | self.space.settings(choice)

    def macros(self, choice: Choice) -> Macros:
        changed = {each.option: each.after for each in self._changes(choice)}
        settings = self.settings(choice)
        # A size that was not changed stays unnamed, as it is in the start.
        named = {n: v for n, v in settings.items() if n in changed or not v.isdecimal()}
        return configured(self.trimmed, named, self.cell)

    def request(self, choice: Choice, header: Path) -> BuildRequest:
        build, level = self.plan.build, self.settings(choice)[OPTIMISATION]
        return BuildRequest(build.library, build.preset, f"-{level}", header)

    def terms(self, choice: Choice) -> list[str]:
        """The remarks that hold under an SDK too."""
        macros, cell = self.macros(choice), self.cell
        other = "server" if self.peer == "client" else "client"
        musts = [conditions.of_every_candidate(self.trimmed, cell)]
        musts += conditions.peer_must(macros, cell, self.peer)
        return [
            *(f"The {other} must {must}." for must in musts),
            *conditions.of_dates(macros, cell, self.peer),
            *conditions.cautions(macros, cell, self.peer),
        ]

    def remarks(self, choice: Choice) -> list[str]:
        """What whoever ships this candidate must know."""
        macros, cell, source = self.macros(choice), self.cell, self.start.source
        own_name = HEADER if source.series >= (3, 0) else "config.h"
        remarks = [
            f"For a {self.peer} on mbedTLS {source.version}, tuned by tlscost for {cell.target}. "
            f"Compile it with -{self.settings(choice)[OPTIMISATION]} -ffunction-sections "
            "-fdata-sections, and link with --gc-sections.",
            f"Put it in the place of include/mbedtls/{own_name}, or pass -I with its folder and "
            f"-DMBEDTLS_CONFIG_FILE='<{HEADER}>'. In quotes, that name may find mbedTLS's own.",
            *self.terms(choice),
            f"The application must: {'; '.join(conditions.application_must(macros, self.peer))}.",
        ]
        if "MBEDTLS_CHECK_PARAMS" in macros:
            remarks.append(
                "A bad parameter traps, and the figures are for that. To call your own handler, "
                "change or delete the line of MBEDTLS_PARAM_FAILED."
            )
        settled = self.start.settled
        moot = {*settled.macros, *self.start.preset.undefined}
        if theirs := [n for names in settled.overridden.values() for n in names if n not in moot]:
            remarks.append(f"Add again what your platform needs of: {', '.join(theirs)}.")
        return remarks

    def header(self, choice: Choice) -> str:
        level = self.settings(choice)[OPTIMISATION]
        return header_text(self.macros(choice), self.start.source, level, self.remarks(choice))

    def try_all(self, stage: str, choices: Sequence[Choice], progress: Progress) -> list[Candidate]:
        progress.begin(stage, len(choices), len(choices))
        jobs_each = self.plan.jobs if len(choices) == 1 else 1
        found = {}
        with processes.in_parallel(
            lambda choice: self._try(choice, jobs_each), choices, self.plan.jobs
        ) as results:
            for choice, candidate in results:
                found[choice] = candidate
                progress.advance(1, 1)
        return [found[choice] for choice in choices]

    def _try(self, choice: Choice, jobs: int) -> Candidate:
        header, macros = self.header(choice), self.macros(choice)
        level = self.settings(choice)[OPTIMISATION]
        folder = self.out / CANDIDATES / cache.digest(repr(sorted(macros.items())), level)[:8]
        if not (folder / _VERDICT).exists():
            shutil.rmtree(folder, ignore_errors=True)
        write_atomically(folder / HEADER, header)
        plan = replace(self.plan, build=self.request(choice, folder / HEADER), jobs=jobs)
        try:
            tried = try_once(plan, folder, self.read, Progress())
        except (InputError, MeasurementError) as error:
            if (folder / _VERDICT).exists():
                raise
            tried = Candidate(folder, None, str(error), is_settled=False)
        return replace(
            tried,
            changes=self._changes(choice),
            peer_must=tuple(conditions.peer_must(macros, self.cell, self.peer)),
        )

    def _changes(self, choice: Choice) -> tuple[Change, ...]:
        pairs = zip(self.space.options, choice, strict=True)
        return tuple(Change(o.name, o.values[0], o.values[at]) for o, at in pairs if at)
