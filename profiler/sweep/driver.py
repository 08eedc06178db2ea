"""The one driver: it has a platform run the test cases of a workload that a folder still lacks."""

import threading
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import ClassVar, Generic, Protocol, TypeVar

from tlscost.errors import MeasurementError
from tlscost.metrics import Engine
from tlscost.profiler import processes
from tlscost.profiler.backends.interface import Library
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.confirmation import SilenceError, UnsupportedError
from tlscost.profiler.sweep.result_lines import Features
from tlscost.store.folder import Log, Logged
from tlscost.store.manifest import Manifest

_WORST_FIRST = ("failed", "unsupported", "ok")


class TestCase(Hashable, Protocol):
    @property
    def rough_instructions(self) -> float:
        """A guide for deadlines and for the time left, never a result."""

    @property
    def batch(self) -> Hashable:
        """Cases of one batch share a start of the program."""

    @property
    def series(self) -> Hashable:
        """Cases of one series differ only in size, and come smallest first."""


Case = TypeVar("Case", bound=TestCase)
Result = TypeVar("Result")

Pending = Mapping[Case, Sequence[Engine]]  # the engines that each case still needs
Keep = Callable[[Case, Engine, Result | MeasurementError], None]
# Starts a program afresh, and gives the function that runs a case on it.
Start = Callable[[], AbstractContextManager[Callable[[Case], Result]]]


class Platform(ABC, Generic[Case, Result]):
    """Where test cases run, with one of the harness's programs ready there."""

    engines: Sequence[Engine]
    features: Features
    library: Library | None  # None where tlscost did not build the program

    @abstractmethod
    def describe(self) -> Manifest:
        """All that the counts depend on here. The caller adds its keys and its conditions."""

    @abstractmethod
    def run(
        self, stage: str, cases: Pending[Case], keep: Keep[Case, Result], progress: Progress
    ) -> None:
        """Hands each result, or the reason that there is none, to `keep` as soon as it is known."""


@dataclass
class Workload(ABC, Generic[Case, Result, Logged]):
    """The test cases of one kind that a run asks for, and the log that takes their results."""

    stage: ClassVar[str]
    log: Log[Logged]
    cases: Sequence[Case]
    unsupported: Mapping[Case, str]  # those that get a row with this reason, and do not run

    @abstractmethod
    def key(self, case: Case, engine: Engine) -> Hashable:
        """That of its entry in the log."""

    @abstractmethod
    def entry(self, case: Case, engine: Engine, result: Result | MeasurementError) -> Logged: ...

    def is_done(self, case: Case, entry: Logged) -> bool:
        """A failure may have been the machine's, so it is tried again."""
        return entry.status != "failed"

    def pending(self, engines: Sequence[Engine]) -> Pending[Case]:
        """What was never tried comes first."""
        entries = {
            case: {engine: self.log.entries.get(self.key(case, engine)) for engine in engines}
            for case in self.cases
        }
        left = {
            case: [e for e, entry in found.items() if not (entry and self.is_done(case, entry))]
            for case, found in sorted(entries.items(), key=lambda item: any(item[1].values()))
        }
        return {case: needed for case, needed in left.items() if needed}


@dataclass(frozen=True)
class Outcome(Generic[Logged]):
    entries: list[Logged] = field(default_factory=list)  # of each case, that of its worst engine
    already_done: int = 0

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.statuses.most_common())
        earlier = f" ({self.already_done} from an earlier run)" if self.already_done else ""
        return f"{counts or 'none in this shard'}{earlier}"

    @property
    def statuses(self) -> Counter[str]:
        return Counter(entry.status for entry in self.entries)

    def having(self, status: str) -> list[Logged]:
        return [entry for entry in self.entries if entry.status == status]


def measure(
    workload: Workload[Case, Result, Logged], platform: Platform[Case, Result], progress: Progress
) -> Outcome[Logged]:
    log, pending = workload.log, workload.pending(platform.engines)

    def keep(case: Case, engine: Engine, result: Result | MeasurementError) -> None:
        entry = workload.entry(case, engine, result)
        try:
            # A line that would not be read back must never be stored.
            entry.from_line(entry.to_line())
        except ValueError as error:
            nonsense = MeasurementError(f"the program's response makes no sense ({error})")
            entry = workload.entry(case, engine, nonsense)
        log.append([entry])

    refusals = [
        workload.entry(case, engine, UnsupportedError(reason))
        for case, reason in workload.unsupported.items()
        for engine in pending.get(case, ())
    ]
    log.append(entry for entry in refusals if log.entries.get(entry.key) != entry)
    if runnable := {
        case: each for case, each in pending.items() if case not in workload.unsupported
    }:
        platform.run(workload.stage, runnable, keep, progress)

    def worst(case: Case) -> Logged:
        entries = (log.entries[workload.key(case, engine)] for engine in platform.engines)
        return min(entries, key=lambda entry: _WORST_FIRST.index(entry.status))

    return Outcome(list(map(worst, workload.cases)), len(workload.cases) - len(pending))


def run_in_batches(
    stage: str,
    cases: Iterable[Case],
    engine: Engine,
    start: Start[Case, Result],
    keep: Keep[Case, Result],
    jobs: int,
    progress: Progress,
) -> None:
    """For a platform whose program takes one case at a time."""
    batches: dict[Hashable, deque[Case]] = {}
    efforts = {case: case.rough_instructions for case in cases}
    for case in efforts:
        batches.setdefault(case.batch, deque()).append(case)
    progress.begin(stage, len(efforts), sum(efforts.values()))
    lock = threading.Lock()

    def finish(case: Case, result: Result | MeasurementError) -> None:
        with lock:
            keep(case, engine, result)
            progress.advance(1, efforts[case])

    def run_until_failure(batch: deque[Case], run: Callable[[Case], Result]) -> None:
        """After a failure, nothing is known of the program's memory."""
        while batch:
            case = batch.popleft()
            try:
                result = run(case)
            except MeasurementError as error:
                processes.raise_if_stopping()
                finish(case, error)
                # Its larger sizes would each take as long again.
                while isinstance(error, SilenceError) and batch and batch[0].series == case.series:
                    finish(
                        batch.popleft(), MeasurementError(f"not tried, since {case} gave {error}")
                    )
                if not isinstance(error, UnsupportedError):
                    return
            else:
                finish(case, result)

    def run_batch(batch: deque[Case]) -> None:
        while batch:
            with start() as run:
                run_until_failure(batch, run)

    if jobs == 1:
        # In this thread, so that Ctrl-C need not wait for a board.
        for batch in batches.values():
            run_batch(batch)
    else:
        with processes.in_parallel(lambda key: run_batch(batches[key]), batches, jobs) as results:
            list(results)
