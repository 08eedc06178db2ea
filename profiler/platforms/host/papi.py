"""Times real handshakes with PAPI, one at a time, with hardware counters where they count."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from tlscost.errors import MeasurementError
from tlscost.metrics import PAPI, PEERS
from tlscost.profiler import machine
from tlscost.profiler.build.programs import Programs
from tlscost.profiler.platforms.host.context import Rig
from tlscost.profiler.platforms.host.recording import Rehearsal
from tlscost.profiler.platforms.host.workers import Pair, PairPool
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.attribution import counts_of, ledger_of_probes
from tlscost.profiler.sweep.confirmation import not_measured
from tlscost.profiler.sweep.result_lines import Lines
from tlscost.store.measurements import Cell, Measurement, PeerCosts, Resources

NAME = PAPI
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

    def settings(self) -> dict[str, object]:
        return {"papi": self.version, "cpu": machine.cpu_model(), "counters": self.names}


class PapiEngine:
    def __init__(
        self, rig: Rig, programs: Programs, budget_s: float, events: Sequence[str] = HARDWARE_EVENTS
    ) -> None:
        self._rig = rig
        self._programs = programs
        self._budget_s = budget_s
        self._events = events
        self._is_new_pair = True
        self._functions = {peer: dict(programs.functions(peer)) for peer in PEERS}
        with closing(rig.native_pair(programs)) as pair:
            self.counters = self._open(pair)

    def settings(self) -> dict[str, object]:
        return self.counters.settings()

    def effort_s(self, rehearsal: Rehearsal) -> float:
        once_s = rehearsal.native_s + _SAMPLE_OVERHEAD_S
        return max(once_s, min(self._budget_s, once_s * MOST_SAMPLES))

    def run(
        self, rehearsals: list[Rehearsal], record: Callable[[Measurement], None], progress: Progress
    ) -> None:
        with closing(PairPool(self.start_pair)) as pool:
            for rehearsal in sorted(rehearsals, key=lambda each: each.native_s):
                try:
                    with pool.borrow() as pair:
                        measurement = self._measure(pair, rehearsal)
                except MeasurementError as error:
                    measurement = not_measured(rehearsal.cell, NAME, error)
                progress.advance(0, self.effort_s(rehearsal))
                record(measurement)

    def _open(self, pair: Pair) -> Counters:
        words = ["--job", "open", "--events", ",".join(self._events)]
        client, server = map(Counters.of, pair.ask(words, self._rig.deadline_s()).values())
        if client != server:
            raise MeasurementError("PAPI gave the two peers different counters")
        return client

    def start_pair(self) -> Pair:
        pair = self._rig.native_pair(self._programs)
        with pair.closed_on_failure():
            # On one core the peers take turns, and never slow each other through a shared one.
            for worker in pair.workers.values():
                worker.pin(min(os.sched_getaffinity(0)))
            if self._open(pair) != self.counters:
                raise MeasurementError("PAPI's counters changed during the run")
        self._is_new_pair = True
        return pair

    def _measure(self, pair: Pair, rehearsal: Rehearsal) -> Measurement:
        def connect() -> dict[str, Lines]:
            cell, sizes = rehearsal.cell, rehearsal.traffic.sizes
            for _ in range(_TRIES_PER_SAMPLE):
                output = self._rig.connect(pair, cell, "time", rehearsal.native_s, transfers=sizes)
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
                rehearsal.cell,
                rehearsal.resources[peer],
                peer,
                [output[peer] for output in outputs],
            )
            for peer in PEERS
        }
        return Measurement(rehearsal.cell, NAME, peers=peers)

    def clock_stood_still(self, lines: Lines) -> bool:
        """Reading the clock takes time, yet a virtual machine's now and then shows none."""
        return any(self._counts(span)[0] == 0 for span in lines.all("span"))

    def peer_costs(
        self, cell: Cell, resources: Resources, peer: str, samples: list[Lines]
    ) -> PeerCosts:
        names = self.counters.names
        ledgers = [
            ledger_of_probes(lines, self._functions[peer], len(names)).spans(cell, peer)
            for lines in samples
        ]
        if len({tuple(span[:3] for span in spans) for spans in ledgers}) != 1:
            raise MeasurementError(f"{peer}: two repeats of the handshake took different paths")
        spans = [
            repeats[0]._replace(samples=[span.samples[0] for span in repeats])
            for repeats in zip(*ledgers, strict=True)
        ]
        overhead = [self._counts(lines.one("overhead")) for lines in samples]
        return PeerCosts(resources, names, spans, overhead, [0] * len(names))

    def _counts(self, fields: dict[str, str]) -> list[int]:
        return counts_of(fields, len(self.counters.names))
