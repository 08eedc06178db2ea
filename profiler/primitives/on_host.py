"""The host's two engines. Each first runs an operation natively, for its checks and its memory."""

import math
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import MeasurementError
from tlscost.metrics import Engine
from tlscost.profiler import processes
from tlscost.profiler.platforms.host import call_graph
from tlscost.profiler.platforms.host.callgrind import callgrind_settings
from tlscost.profiler.platforms.host.context import START_S
from tlscost.profiler.platforms.host.papi import HARDWARE_EVENTS, MOST_SAMPLES, Counters
from tlscost.profiler.platforms.host.platform import HostPlatform
from tlscost.profiler.platforms.host.simulator import COMMON_OPTIONS, take_dump
from tlscost.profiler.platforms.host.workers import Worker
from tlscost.profiler.platforms.serial.requests import Request
from tlscost.profiler.platforms.turns import processor
from tlscost.profiler.primitives.program import Parts, build_for_host
from tlscost.profiler.primitives.protocol import (
    OperationCase,
    OperationRequests,
    OperationResult,
    can_repeat,
    raise_if_failed,
    result_of,
    samples_of,
)
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.confirmation import SilenceError
from tlscost.profiler.sweep.driver import Keep, Pending, Start, run_in_batches
from tlscost.profiler.sweep.plan import Plan
from tlscost.profiler.sweep.result_lines import Features, Lines
from tlscost.store.measurements import Samples
from tlscost.tls.primitives import catalogue

RunCase = Callable[[OperationCase], OperationResult]

# So long an interval is a hundred times what reading the clock takes.
_LEAST_INTERVAL_NS = 50_000
_MOST_RUNS = 10_000
_MOST_FRESH_STATES = 32  # as in fresh_states.h
_TRIES = 5


class Process:
    def __init__(self, command: processes.Command, workspace: Path) -> None:
        self.worker = Worker([*command, ",".join(HARDWARE_EVENTS)], workspace)
        self._loaded: list[str] = []
        try:
            self.opening = self._collect(START_S)
        except BaseException:
            self.close()
            raise

    def ask(self, command: str, deadline_s: float = START_S) -> Lines:
        self.worker.submit([command])
        return self._collect(deadline_s)

    def run(self, request: Request, deadline_s: float) -> Lines:
        if request.loads != self._loaded:
            for load in request.loads:
                self.ask(load)
            self._loaded = request.loads
        return self.ask(request.run, deadline_s)

    def _collect(self, deadline_s: float) -> Lines:
        try:
            return raise_if_failed(self.worker.collect(time.monotonic() + deadline_s))
        except TimeoutError as error:
            raise SilenceError(
                f"no result within {deadline_s:.3g} s; --timeout allows more"
            ) from error

    def close(self) -> None:
        self.worker.close()


class PrimitiveHost(HostPlatform[OperationCase, OperationResult]):
    def __init__(self, plan: Plan, parts: Parts, workspace: Path) -> None:
        requests, settings = OperationRequests(plan.seed, plan.timeout_s), {}
        self._starts: dict[Engine, tuple[Start[OperationCase, OperationResult], int]] = {}
        for engine in plan.engines:
            is_timed = engine == Engine.PAPI
            path = build_for_host(parts, timed=is_timed, jobs=plan.jobs)
            with closing(Process([path], workspace)) as process:
                self.features = Features.of(process.ask("hello"))
            runner = EngineRunner(path, workspace, requests, plan.time_budget_s)
            if is_timed:
                settings[engine] = Counters.of(process.opening).settings()
                self._starts[engine] = runner.timer, 1
            else:
                settings[engine] = callgrind_settings(exact=True)
                self._starts[engine] = runner.simulator, plan.jobs
        super().__init__(parts.library, parts.library.harness.primitives_sha256(), settings)

    def run(
        self,
        stage: str,
        cases: Pending[OperationCase],
        keep: Keep[OperationCase, OperationResult],
        progress: Progress,
    ) -> None:
        for engine, (start, jobs) in self._starts.items():
            if chosen := [case for case, engines in cases.items() if engine in engines]:
                with processor(alone=engine == Engine.PAPI, progress=progress):
                    run_in_batches(
                        f"{stage} under {engine}", chosen, engine, start, keep, jobs, progress
                    )


@dataclass(frozen=True)
class EngineRunner:
    program: Path
    workspace: Path
    requests: OperationRequests
    time_budget_s: float

    @contextmanager
    def simulator(self) -> Iterator[RunCase]:
        with (
            tempfile.TemporaryDirectory(dir=self.workspace) as name,
            closing(Process([self.program], self.workspace)) as native,
            closing(Process(self._under_callgrind(), Path(name))) as simulated,
        ):
            yield lambda case: self._simulate(case, native, simulated, Path(name))

    def _under_callgrind(self) -> list[str | Path]:
        return [
            *("valgrind", *COMMON_OPTIONS, "--callgrind-out-file=dump"),
            *(f"--toggle-collect={call_graph.REGION}{number:03}" for number in range(4)),
            *("--dump-before=tlscost_dump_counts", self.program),
        ]

    def _simulate(
        self, case: OperationCase, native: Process, simulated: Process, folder: Path
    ) -> OperationResult:
        deadline_s = self.requests.deadline_s(case)
        checked = native.run(self.requests.of(case), deadline_s)
        # From empty caches. A brief operation counts the second time, as it would in a loop.
        samples = 2 if case.is_brief else 1
        lines = simulated.run(self.requests.of(case, samples=samples, check=False), deadline_s)
        _require_same_output(checked, lines)
        dump = take_dump(next(folder.glob("dump.*"), folder / "dump"))
        try:
            empty, whole = (
                dump.inclusive(f"{call_graph.REGION}{number:03}")
                for number in (2 * samples - 2, 2 * samples - 1)
            )
        except KeyError as error:
            raise MeasurementError(f"callgrind's dump lacks the region {error}") from error
        # The empty operation's misses are its own, and the real one does not have them again.
        overhead = [
            count if event == "Ir" else 0 for event, count in zip(dump.events, empty, strict=True)
        ]
        return result_of(case, checked, dump.events, [whole], [overhead])

    @contextmanager
    def timer(self) -> Iterator[RunCase]:
        with closing(Process([self.program], self.workspace)) as program:
            program.worker.pin(min(os.sched_getaffinity(0)))
            yield lambda case: self._time(case, program)

    def _time(self, case: OperationCase, program: Process) -> OperationResult:
        names, deadline_s = Counters.of(program.opening).names, self.requests.deadline_s(case)
        checked = program.run(self.requests.of(case), deadline_s)
        is_one_state_enough = can_repeat(case, checked)

        def take(count: int, runs: int) -> tuple[Samples, Samples]:
            is_fresh = runs > 1 and not is_one_state_enough
            request = self.requests.of(
                case, samples=count, runs=runs, fresh_states=is_fresh, check=False
            )
            for _ in range(_TRIES):
                lines = program.run(request, deadline_s + self.time_budget_s)
                if runs == 1:
                    _require_same_output(checked, lines)
                samples, overhead = samples_of(lines, len(names))
                # Reading the clock takes time, yet a virtual machine's now and then shows none.
                if all(sample[0] for sample in samples):
                    return samples, overhead
            raise MeasurementError("this machine's CPU clock keeps standing still")

        samples, overhead = take(3 if case.is_brief else 1, 1)
        # The least of each, since a disturbance only ever adds time.
        run_ns = max(1, min(samples)[0] - min(overhead)[0])
        most_runs = _MOST_RUNS if is_one_state_enough else _most_fresh_states(case)
        runs = min(most_runs, math.ceil(_LEAST_INTERVAL_NS / run_ns))
        count = min(MOST_SAMPLES, int(1e9 * self.time_budget_s / (runs * run_ns)))
        if count > 1 or runs > 1:
            samples, overhead = take(max(count, 1), runs)
        return result_of(case, checked, names, samples, overhead, runs)


def _most_fresh_states(case: OperationCase) -> int:
    """A user's operation gets one: its states may share a global, or crowd the cache."""
    return _MOST_FRESH_STATES if case.is_brief and case.operation.name in catalogue() else 1


def _require_same_output(checked: Lines, counted: Lines) -> None:
    if checked.one("output") != counted.one("output"):
        raise MeasurementError(
            "wrong answer: the output that was counted differs from the one that was checked; "
            "an operation must draw all its randomness from the call"
        )
