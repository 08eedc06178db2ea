"""Handshakes on the host: a recording pass, and then each engine."""

from pathlib import Path

from tlscost.errors import MeasurementError
from tlscost.metrics import Engine
from tlscost.profiler import machine
from tlscost.profiler.build.programs import Programs, build_programs
from tlscost.profiler.platforms.host.callgrind import CallgrindEngine, callgrind_settings
from tlscost.profiler.platforms.host.context import RunContext
from tlscost.profiler.platforms.host.papi import PapiEngine
from tlscost.profiler.platforms.host.platform import HostPlatform
from tlscost.profiler.platforms.host.recording import Recording, recording_pass
from tlscost.profiler.platforms.turns import processor
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.driver import Keep, Pending
from tlscost.profiler.sweep.result_lines import Features
from tlscost.profiler.sweep.scenario import Connection, ConnectionResult
from tlscost.store.cell import Cell
from tlscost.store.measurements import Measurement


class HostRunner(HostPlatform[Connection, ConnectionResult]):
    def __init__(
        self, context: RunContext, programs: Programs, out: Path, progress: Progress
    ) -> None:
        plan = context.plan
        self.context, self.programs, self.out = context, programs, out
        self.features = Features(programs.suite_ids)
        self.timer, settings = None, {}
        if Engine.CALLGRIND in plan.engines:
            settings[Engine.CALLGRIND] = callgrind_settings(exact=plan.exact)
        if Engine.PAPI in plan.engines:
            timed = build_programs(programs.library, timed=True, jobs=plan.jobs)
            self.timer = PapiEngine(context, timed, plan.time_budget_s)
            settings[Engine.PAPI] = self.timer.counters.settings()
            if absent := self.timer.counters.absent:
                progress.note(
                    f"PAPI cannot count {' or '.join(absent)}: "
                    f"{machine.why_no_hardware_counters()}. Going on with CPU time."
                )
        super().__init__(programs.library, programs.library.harness.host_sha256(), settings)

    def run(
        self,
        stage: str,
        cases: Pending[Connection],
        keep: Keep[Connection, ConnectionResult],
        progress: Progress,
    ) -> None:
        connections = {case.cell: case for case in cases}
        recordings: dict[Cell, Recording] = {}

        def record(measurement: Measurement) -> None:
            recording = recordings[measurement.cell]
            if measurement.status == "ok":
                measurement = measurement.replace(reason=recording.remark)
            result = ConnectionResult(measurement, recording.traffic)
            keep(connections[measurement.cell], measurement.engine, result)
            progress.advance(1, 0)

        with processor(alone=False, progress=progress):
            progress.begin("Recording", len(cases), len(cases))
            with recording_pass(self.context, self.programs, cases) as results:
                for case, result in results:
                    if isinstance(result, MeasurementError):
                        for engine in cases[case]:
                            keep(case, engine, result)
                    else:
                        recordings[case.cell] = result
                    progress.advance(1, 1)
            counted, timed = (
                [each for cell, each in recordings.items() if engine in cases[connections[cell]]]
                for engine in (Engine.CALLGRIND, Engine.PAPI)
            )
            counter = CallgrindEngine(self.context, self.programs, self.out, counted)
            timing_s = sum(map(self.timer.effort_s, timed)) if self.timer else 0
            progress.begin(stage, len(counted) + len(timed), counter.effort_s + timing_s)
            counter.run(record, progress)
        if self.timer and timed:
            with processor(alone=True, progress=progress, expected_s=timing_s):
                self.timer.run(timed, record, progress)
