"""Measures what a folder lacks, under one engine after another."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

from tlscost.errors import MeasurementError
from tlscost.metrics import origin_of
from tlscost.profiler import processes
from tlscost.profiler.build.footprint import Sizes
from tlscost.profiler.platforms.serial.session import SilenceError
from tlscost.profiler.primitives.code_size import CodeSizes
from tlscost.profiler.primitives.plan import Work
from tlscost.profiler.primitives.program import Parts
from tlscost.profiler.primitives.requests import Case
from tlscost.profiler.primitives.responses import Reading
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.confirmation import UnsupportedError
from tlscost.store.folder import Log
from tlscost.store.primitives import PrimitiveKey, PrimitiveMeasurement
from tlscost.tls.primitives import Operation

# Starts a program afresh, and gives the function that measures with it.
Start = Callable[[], AbstractContextManager[Callable[[Case], Reading]]]


@dataclass
class Outcome:
    measurements: list[PrimitiveMeasurement] = field(default_factory=list)
    already_done: int = 0


class Session:
    def __init__(
        self, work: Work, parts: Parts | None, log: Log[PrimitiveMeasurement], progress: Progress
    ) -> None:
        self._work = work
        self._parts = parts
        self._log = log
        self._progress = progress
        self._lock = threading.Lock()
        self._sizes: dict[str, Sizes] = {}
        self.outcome = Outcome()

    def link(self, jobs: int) -> None:
        """Finds the code sizes, for the measurements that follow."""
        if self._parts is None:
            return
        linker = CodeSizes(self._parts)
        # Operations with the same modules share their objects, and so go to one thread.
        groups: dict[tuple[str, ...], dict[Operation, None]] = {}
        for case in self._work.cases:
            if case not in self._work.lacks:
                groups.setdefault(case.operation.modules, {})[case.operation] = None

        def link(operations: dict[Operation, None]) -> None:
            for operation in operations:
                try:
                    self._sizes[operation.name] = linker.of(operation)
                except processes.ToolError as error:
                    self._progress.note(
                        f"{operation.name} does not link alone, and so has no code size: "
                        f"{error.cause}"
                    )

        count = sum(map(len, groups.values()))
        self._progress.begin("Linking for code sizes", count, len(groups))
        with processes.in_parallel(link, groups.values(), jobs) as results:
            for operations, _ in results:
                self._progress.advance(len(operations), 1)

    def measure(self, stage: str, engine: str, start: Start, jobs: int) -> None:
        pending = [case for case in self._work.cases if not self._settle(case, engine)]
        # Starting a program takes a while, so that one serves all of an algorithm.
        batches: dict[str, list[Case]] = {}
        for case in pending:
            stem = case.operation.level + case.operation.name.partition("_")[0]
            batches.setdefault(stem, []).append(case)
        longest_first = sorted(batches.values(), key=_effort, reverse=True)
        self._progress.begin(stage, len(pending), _effort(pending))

        def run(batch: list[Case]) -> None:
            self._run(deque(batch), engine, start)

        if jobs == 1:
            # In this thread, so that Ctrl-C need not wait for a board.
            run(pending)
        else:
            with processes.in_parallel(run, longest_first, jobs) as results:
                list(results)
        keys = (_key(case, engine) for case in self._work.cases)
        self.outcome.measurements += [self._log.entries[key] for key in keys]

    def _settle(self, case: Case, engine: str) -> bool:
        """False if it has yet to be measured."""
        earlier, blank = self._log.entries.get(_key(case, engine)), self._blank(case, engine)
        if case in self._work.lacks:
            settled = replace(blank, status="unsupported", reason=self._work.lacks[case])
        elif earlier and earlier.status == "ok" and earlier.code_sha256 == blank.code_sha256:
            settled = self._with_sizes(earlier)
            self.outcome.already_done += 1
        else:
            return False
        # Readers go by an operation's last line, which may be of code that was since changed back.
        if settled != earlier or any(
            each.operation == blank.operation and each.code_sha256 != blank.code_sha256
            for each in self._log.entries.values()
        ):
            self._log.append([settled])
        return True

    def _run(self, cases: deque[Case], engine: str, start: Start) -> None:
        while cases:
            with start() as measure:
                is_sound = True
                # After a failure, nothing is known of the program's memory.
                while cases and is_sound:
                    is_sound = self._attempt(cases, engine, measure)

    def _attempt(self, cases: deque[Case], engine: str, measure: Callable[[Case], Reading]) -> bool:
        taken = [cases.popleft()]
        try:
            reading = measure(taken[0])
            blank = self._blank(taken[0], engine)
            results = [self._with_sizes(replace(blank, checks=reading.checks, costs=reading.costs))]
            _require_sound(results[0])
        except MeasurementError as error:
            processes.raise_if_stopping()
            # Its larger sizes would each take as long again.
            while (
                isinstance(error, SilenceError)
                and cases
                and cases[0].operation == taken[0].operation
            ):
                taken.append(cases.popleft())
            status = "unsupported" if isinstance(error, UnsupportedError) else "failed"
            untried = f"not tried, since {taken[0].size_bytes} bytes gave {error}"
            reasons = [str(error), *[untried] * len(taken)]
            results = [
                replace(self._blank(case, engine), status=status, reason=reason)
                for case, reason in zip(taken, reasons, strict=False)
            ]
        with self._lock:
            self._log.append(results)
            self._progress.advance(len(taken), _effort(taken))
        return results[0].status != "failed"

    def _blank(self, case: Case, engine: str) -> PrimitiveMeasurement:
        operation, others = case.operation, self._parts.others if self._parts else ()
        return PrimitiveMeasurement(
            *_key(case, engine),
            origin=origin_of(engine),
            family=operation.family,
            context=operation.context,
            code_sha256=next((each.sha256 for each in others if operation.name in each.names), ""),
        )

    def _with_sizes(self, measurement: PrimitiveMeasurement) -> PrimitiveMeasurement:
        if measurement.operation not in self._sizes:
            return measurement
        flash, ram = self._sizes[measurement.operation]
        return replace(measurement, code_bytes=flash, static_ram_bytes=ram)


def _require_sound(measurement: PrimitiveMeasurement) -> None:
    """A line that would not be read back must never be stored."""
    try:
        PrimitiveMeasurement.from_line(measurement.to_line())
    except ValueError as error:
        raise MeasurementError(f"the program's answer makes no sense ({error})") from error


def _key(case: Case, engine: str) -> PrimitiveKey:
    return PrimitiveKey(case.operation.name, case.size_bytes, engine)


def _effort(cases: Sequence[Case]) -> float:
    return sum(case.rough_instructions for case in cases)
