"""Takes a batch of cells through their rehearsal and then through each engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import MeasurementError
from tlscost.profiler import machine
from tlscost.profiler.build import cache
from tlscost.profiler.build.programs import Programs
from tlscost.profiler.platforms.host import callgrind, papi
from tlscost.profiler.platforms.host.callgrind import CallgrindEngine
from tlscost.profiler.platforms.host.context import Rig
from tlscost.profiler.platforms.host.papi import PapiEngine
from tlscost.profiler.platforms.host.recording import Rehearsal, rehearse
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.confirmation import lacking_suite, not_measured
from tlscost.profiler.sweep.plan import Pending, Sink
from tlscost.store.measurements import Cell, Measurement


@dataclass
class Bench:
    rig: Rig
    programs: Programs
    timer: PapiEngine | None
    out: Path
    progress: Progress
    _has_timed: bool = False

    def measure(self, stage: str, pending: Pending, transfers: Sequence[int], keep: Sink) -> None:
        """Hands each result to `keep` as soon as it is finished."""
        if not pending:
            return

        def record(measurement: Measurement) -> None:
            keep([measurement], rehearsals[measurement.cell].traffic)
            self.progress.advance(1, 0)

        with cache.processor(alone=False, progress=self.progress):
            rehearsals = self._rehearse(pending, transfers, keep)
            counted, timed = (
                [each for cell, each in rehearsals.items() if engine in pending[cell]]
                for engine in (callgrind.NAME, papi.NAME)
            )
            counter = CallgrindEngine(self.rig, self.programs, self.out, counted)
            timing_s = sum(map(self.timer.effort_s, timed)) if self.timer else 0
            self.progress.begin(stage, len(counted) + len(timed), counter.effort_s + timing_s)
            counter.run(record, self.progress)
        if self.timer and timed:
            if self.timer.counters.absent and not self._has_timed:
                self.progress.note(
                    f"PAPI cannot count {' or '.join(self.timer.counters.absent)}: "
                    f"{machine.why_no_hardware_counters()}. Going on with CPU time."
                )
            self._has_timed = True
            with cache.processor(alone=True, progress=self.progress):
                self.timer.run(timed, record, self.progress)

    def _rehearse(
        self, pending: Pending, transfers: Sequence[int], keep: Sink
    ) -> dict[Cell, Rehearsal]:
        def give_up(cell: Cell, error: MeasurementError) -> None:
            keep([not_measured(cell, engine, error) for engine in pending[cell]], None)

        runnable = [cell for cell in pending if cell.suite_id in self.programs.suite_ids]
        for cell in pending:
            if cell.suite_id not in self.programs.suite_ids:
                give_up(cell, lacking_suite(cell))
        rehearsals = {}
        self.progress.begin("Rehearsing", len(runnable), len(runnable))
        with rehearse(self.rig, self.programs, runnable, transfers) as results:
            for cell, result in results:
                if isinstance(result, Rehearsal):
                    rehearsals[cell] = result
                else:
                    give_up(cell, result)
                self.progress.advance(1, 1)
        return rehearsals
