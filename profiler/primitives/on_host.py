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
from tlscost.profiler import processes
from tlscost.profiler.platforms.host import call_graph
from tlscost.profiler.platforms.host.papi import HARDWARE_EVENTS, MOST_SAMPLES, Counters
from tlscost.profiler.platforms.host.simulator import COMMON_OPTIONS
from tlscost.profiler.platforms.host.workers import Worker
from tlscost.profiler.platforms.serial.requests import Commands
from tlscost.profiler.platforms.serial.session import SilenceError
from tlscost.profiler.primitives.requests import Case, Orders
from tlscost.profiler.primitives.responses import (
    Reading,
    Samples,
    can_repeat,
    raise_any_failure,
    reading_of,
    samples_of,
)
from tlscost.profiler.sweep.result_lines import Lines
from tlscost.store.callgrind import parse_profile
from tlscost.tls.primitives import catalogue

Measure = Callable[[Case], Reading]

_START_S = 120
# So long an interval is a hundred times what reading the clock takes.
_LEAST_INTERVAL_NS = 50_000
_MOST_RUNS = 10_000
_MOST_FRESH_STATES = 32  # as in fresh_states.h
_TRIES = 5


class Program:
    def __init__(self, command: processes.Command, workspace: Path) -> None:
        self.worker = Worker([*command, ",".join(HARDWARE_EVENTS)], workspace)
        self._loaded: list[str] = []
        try:
            self.opening = self._collect(_START_S)
        except BaseException:
            self.close()
            raise

    def ask(self, command: str, deadline_s: float = _START_S) -> Lines:
        self.worker.submit([command])
        return self._collect(deadline_s)

    def run(self, commands: Commands, deadline_s: float) -> Lines:
        if commands.loads != self._loaded:
            for load in commands.loads:
                self.ask(load)
            self._loaded = commands.loads
        return self.ask(commands.run, deadline_s)

    def _collect(self, deadline_s: float) -> Lines:
        try:
            return raise_any_failure(self.worker.collect(time.monotonic() + deadline_s))
        except TimeoutError as error:
            raise SilenceError(
                f"no result within {deadline_s:.3g} s; --timeout allows more"
            ) from error

    def close(self) -> None:
        self.worker.close()


@dataclass(frozen=True)
class Host:
    program: Path
    workspace: Path
    orders: Orders
    time_budget_s: float

    def greet(self) -> Lines:
        with closing(Program([self.program], self.workspace)) as program:
            return program.ask("hello")

    def counters(self) -> Counters:
        with closing(Program([self.program], self.workspace)) as program:
            return Counters.of(program.opening)

    @contextmanager
    def simulator(self) -> Iterator[Measure]:
        with (
            tempfile.TemporaryDirectory(dir=self.workspace) as name,
            closing(Program([self.program], self.workspace)) as native,
            closing(Program(self._under_callgrind(), Path(name))) as simulated,
        ):
            yield lambda case: self._simulate(case, native, simulated, Path(name))

    def _under_callgrind(self) -> list[str | Path]:
        return [
            *("valgrind", *COMMON_OPTIONS, "--callgrind-out-file=dump"),
            *(f"--toggle-collect={call_graph.REGION}{number:03}" for number in range(4)),
            *("--dump-before=tlscost_dump_counts", self.program),
        ]

    def _simulate(self, case: Case, native: Program, simulated: Program, folder: Path) -> Reading:
        deadline_s = self.orders.deadline_s(case)
        checked = native.run(self.orders.of(case), deadline_s)
        # From empty caches. A brief operation counts the second time, as it would in a loop.
        samples = 2 if case.is_brief else 1
        lines = simulated.run(self.orders.of(case, samples=samples, check=False), deadline_s)
        _require_same_output(checked, lines)
        try:
            (path,) = folder.glob("dump.*")
            dump = parse_profile(path.read_text(errors="replace"))
            empty, whole = (
                dump.inclusive(f"{call_graph.REGION}{number:03}")
                for number in (2 * samples - 2, 2 * samples - 1)
            )
        except (OSError, ValueError, KeyError) as error:
            raise MeasurementError(
                f"callgrind's dump is unusable ({error}); is the cache's disk full?"
            ) from error
        path.unlink()
        # The empty operation's misses are its own, and the real one does not have them again.
        overhead = [
            count * (event == "Ir") for event, count in zip(dump.events, empty, strict=True)
        ]
        return reading_of(case, checked, dump.events, [whole], [overhead])

    @contextmanager
    def timer(self) -> Iterator[Measure]:
        with closing(Program([self.program], self.workspace)) as program:
            program.worker.pin(min(os.sched_getaffinity(0)))
            yield lambda case: self._time(case, program)

    def _time(self, case: Case, program: Program) -> Reading:
        names, deadline_s = Counters.of(program.opening).names, self.orders.deadline_s(case)
        checked = program.run(self.orders.of(case), deadline_s)
        is_one_state_enough = can_repeat(case, checked)

        def take(count: int, runs: int) -> tuple[Samples, Samples]:
            is_fresh = runs > 1 and not is_one_state_enough
            commands = self.orders.of(
                case, samples=count, runs=runs, fresh_states=is_fresh, check=False
            )
            for _ in range(_TRIES):
                lines = program.run(commands, deadline_s + self.time_budget_s)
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
        return reading_of(case, checked, names, samples, overhead, runs)


def _most_fresh_states(case: Case) -> int:
    """A user's operation gets one: its states may share a global, or crowd the cache."""
    return _MOST_FRESH_STATES if case.is_brief and case.operation.name in catalogue() else 1


def _require_same_output(checked: Lines, counted: Lines) -> None:
    if checked.one("output") != counted.one("output"):
        raise MeasurementError(
            "wrong answer: the output that was counted differs from the one that was checked; "
            "an operation must draw all its randomness from the call"
        )
