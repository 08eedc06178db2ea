"""Times real handshakes with PAPI, one at a time, with hardware counters where they count."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from tlscost.errors import MeasurementError
from tlscost.metrics import PEERS, Engine
from tlscost.profiler import machine
from tlscost.profiler.build.programs import Programs
from tlscost.profiler.platforms.host.context import RunContext
from tlscost.profiler.platforms.host.recording import Recording
from tlscost.profiler.platforms.host.workers import WorkerPair, WorkerPool
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.attribution import accumulate_probes, counts_of
from tlscost.profiler.sweep.confirmation import not_measured
from tlscost.profiler.sweep.result_lines import Lines
from tlscost.store.cell import Cell
from tlscost.store.manifest import EngineSettings
from tlscost.store.measurements import Measurement, PeerCosts, Resources

HARDWARE_EVENTS = ("PAPI_TOT_CYC", "PAPI_TOT_INS")
MOST_SAMPLES = 25

_SAMPLE_OVERHEAD_S = 0.002
_TRIES_PER_SAMPLE = 5


@dataclass(frozen=True)
class Counters:
    version: str
    names: list[str]
    absent: dict[str, str]  # PAPI's reason for each event that does not count

    @staticmethod
    def of(lines: Lines) -> "Counters":
        return Counters(
            lines.one("papi")["version"],
            [line["name"] for line in lines.all("counter")],
            {line["name"]: line["message"] for line in lines.all("absent")},
        )

    def settings(self) -> EngineSettings:
        return EngineSettings(papi=self.version, cpu=machine.cpu_model(), counters=self.names)


class PapiEngine:
    def __init__(
        self,
        context: RunContext,
        programs: Programs,
        budget_s: float,
        events: Sequence[str] = HARDWARE_EVENTS,
    ) -> None:
        self._context = context
        self._programs = programs
        self._budget_s = budget_s
        self._events = events
        self._is_new_pair = True
        self._functions = {peer: dict(programs.functions(peer)) for peer in PEERS}
        with closing(context.native_pair(programs)) as pair:
            self.counters = self._open(pair)

    def effort_s(self, recording: Recording) -> float:
        once_s = recording.native_s + _SAMPLE_OVERHEAD_S
        return max(once_s, min(self._budget_s, once_s * MOST_SAMPLES))

    def run(
        self, recordings: list[Recording], record: Callable[[Measurement], None], progress: Progress
    ) -> None:
        with closing(WorkerPool(self.start_pair)) as pool:
            for recording in sorted(recordings, key=lambda each: each.native_s):
                try:
                    with pool.borrow() as pair:
                        measurement = self._measure(pair, recording)
                except MeasurementError as error:
                    measurement = not_measured(recording.cell, Engine.PAPI, error)
                progress.advance(0, self.effort_s(recording))
                record(measurement)

    def _open(self, pair: WorkerPair) -> Counters:
        words = ["--job", "open", "--events", ",".join(self._events)]
        client, server = map(Counters.of, pair.ask(words, self._context.deadline_s()).values())
        if client != server:
            raise MeasurementError("PAPI gave the two peers different counters")
        return client

    def start_pair(self) -> WorkerPair:
        pair = self._context.native_pair(self._programs)
        with pair.closed_on_failure():
            # On one core the peers take turns, and never slow each other through a shared one.
            for worker in pair.workers.values():
                worker.pin(min(os.sched_getaffinity(0)))
            if self._open(pair) != self.counters:
                raise MeasurementError("PAPI's counters changed during the run")
        self._is_new_pair = True
        return pair

    def _measure(self, pair: WorkerPair, recording: Recording) -> Measurement:
        def connect() -> dict[str, Lines]:
            cell, sizes = recording.cell, recording.traffic.sizes
            for _ in range(_TRIES_PER_SAMPLE):
                output = self._context.connect(
                    pair, cell, "time", recording.native_s, transfers=sizes
                )
                if not any(map(self.clock_stood_still, output.values())):
                    return output
            raise MeasurementError("this machine's CPU clock keeps standing still")

        if self._is_new_pair:
            # A process's first connection pays for page faults.
            connect()
            self._is_new_pair = False
        started = time.monotonic()
        outputs = [connect()]
        # Go on only while one more sample is likely to fit the budget.
        while len(outputs) < MOST_SAMPLES and (
            (time.monotonic() - started) * (1 + 1 / len(outputs)) <= self._budget_s
        ):
            outputs.append(connect())
        peers = {
            peer: self.peer_costs(
                recording.cell,
                recording.resources[peer],
                peer,
                [output[peer] for output in outputs],
            )
            for peer in PEERS
        }
        return Measurement(cell=recording.cell, engine=Engine.PAPI, peers=peers)

    def clock_stood_still(self, lines: Lines) -> bool:
        """Reading the clock takes time, yet a virtual machine's now and then shows none."""
        return any(self._counts(span)[0] == 0 for span in lines.all("span"))

    def peer_costs(
        self, cell: Cell, resources: Resources, peer: str, samples: list[Lines]
    ) -> PeerCosts:
        names, is_split = self.counters.names, not self._programs.library.is_installed
        accumulators = [
            accumulate_probes(lines, self._functions[peer], len(names)).spans(
                cell, peer, is_split=is_split
            )
            for lines in samples
        ]
        if len({tuple(span[:3] for span in spans) for spans in accumulators}) != 1:
            raise MeasurementError(f"{peer}: two repeats of the handshake took different paths")
        spans = [
            repeats[0]._replace(samples=[span.samples[0] for span in repeats])
            for repeats in zip(*accumulators, strict=True)
        ]
        overhead = [self._counts(lines.one("overhead")) for lines in samples]
        return PeerCosts(resources, names, spans, overhead, [0] * len(names), is_split=is_split)

    def _counts(self, fields: dict[str, str]) -> list[int]:
        return counts_of(fields, len(self.counters.names))
