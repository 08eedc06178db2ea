"""A run of handshakes, with the record phase, the smallest heaps and the footprints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from tlscost.profiler.backends.interface import Library
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build.firmware import Firmware, prepare_firmware
from tlscost.profiler.build.footprint import link_footprints
from tlscost.profiler.build.programs import prepare_programs
from tlscost.profiler.credentials.generated import Credentials, fingerprints
from tlscost.profiler.platforms.choice import open_platform
from tlscost.profiler.platforms.host.context import open_context
from tlscost.profiler.platforms.host.runner import HostRunner
from tlscost.profiler.platforms.program import Program
from tlscost.profiler.platforms.qemu.platform import QemuPlatform
from tlscost.profiler.platforms.serial.heap_search import search_heaps
from tlscost.profiler.platforms.serial.identity import Identity
from tlscost.profiler.platforms.serial.platform import DevicePlatform
from tlscost.profiler.platforms.serial.requests import connection_request
from tlscost.profiler.platforms.serial.responses import run_connection
from tlscost.profiler.platforms.serial.session import SerialSession, deadline_s
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.driver import Outcome, Platform, measure
from tlscost.profiler.sweep.plan import HandshakePlan
from tlscost.profiler.sweep.scenario import Connection, ConnectionResult, Scenario
from tlscost.profiler.sweep.workloads import Handshakes, Matrix, RecordPhase, lay_out
from tlscost.store.cell import Cell
from tlscost.store.conditions import Certificates
from tlscost.store.folder import open_journal
from tlscost.store.footprints import Footprint
from tlscost.store.manifest import FILE_NAME, HANDSHAKES, Manifest, read_manifest
from tlscost.store.measurements import Measurement, RecordMeasurement
from tlscost.text.formatting import some


@dataclass(frozen=True)
class HandshakeOutcome:
    handshakes: Outcome[Measurement]
    records: Outcome[RecordMeasurement] = field(default_factory=Outcome)
    footprints: list[Footprint] = field(default_factory=list)
    without_smallest_heap: list[Measurement] = field(default_factory=list)  # each with why


class HandshakeProgram(Program[Connection, ConnectionResult]):
    """The client and the server. Each part is built when a platform first asks for it."""

    contents = HANDSHAKES
    plan: HandshakePlan

    @cached_property
    def keys(self) -> dict[str, Credentials]:
        return self.plan.ensure_credentials(self._progress)

    def scenario(self, cell: Cell) -> Scenario:
        return Scenario(cell, self.keys[cell.level], self.plan.record_options)

    @contextmanager
    def on_host(self, out: Path) -> Iterator[HostRunner]:
        programs = prepare_programs(self.plan.build, self.plan.jobs, self._progress)
        with open_context(self.plan, self.keys) as context:
            yield HostRunner(context, programs, out, self._progress)

    @cached_property
    def firmware(self) -> Firmware:
        plan = self.plan
        firmware = prepare_firmware(
            plan.target, plan.build, plan.jobs, self._progress, modelled=bool(plan.timing)
        )
        # On an emulated core, a trial has all the room that it needs.
        with_load = plan.caps_heaps if plan.board else bool(plan.load.heap_caps)
        return replace(firmware, with_load=with_load)

    def flash_image(self) -> Path:
        _ = self.keys  # so that unusable ones are refused before the board is overwritten
        return self.firmware.flash_image()

    @property
    def chip_heap_bytes(self) -> int | None:
        """What an emulated run holds its test cases against. A board shows by itself what fits."""
        return None if self.plan.board else self.firmware.chip_heap_bytes

    def on_device(
        self, session: SerialSession, identity: Identity
    ) -> Callable[[Connection], ConnectionResult]:
        def run(case: Connection) -> ConnectionResult:
            plan, is_trial = self.plan, case.trial is not None
            load = plan.load if case.trial is None else case.trial
            scenario = self.scenario(case.cell)
            request = connection_request(
                scenario, plan.seed, case.transfers, load, is_trial=is_trial
            )
            patience_s = plan.timeout_s or deadline_s(case.rough_instructions * load.most_slowdown)
            return run_connection(
                session, identity, request, case.cell, patience_s, self.chip_heap_bytes
            )

        return run

    def describe(self, platform: Platform[Connection, ConnectionResult]) -> Manifest:
        plan, manifest = self.plan, platform.describe()
        if isinstance(platform, QemuPlatform):
            build = manifest.build.replace(chip_heap_bytes=self.chip_heap_bytes)
            manifest = manifest.replace(build=build)
        certificates = plan.own.certificates if plan.own else Certificates()
        return manifest.replace(
            seed=plan.seed,
            credentials=fingerprints(self.keys),
            certificates=certificates.replace(client_key_type=plan.client_key_type),
            record_options=plan.record_options,
            load=plan.load,
        )


def run_handshakes(plan: HandshakePlan, out: Path, progress: Progress) -> HandshakeOutcome:
    plan.check_folders(out)
    program = HandshakeProgram(plan, progress)
    with open_platform(program, out, progress) as platform:
        manifest = program.describe(platform)
        library, backend = platform.library, backend_named(manifest.library_name)

        def why_no_chain(cell: Cell) -> str:
            return backend.why_no_chain(library, program.scenario(cell)) if library else ""

        matrix = lay_out(plan, manifest, platform.features.suite_ids, program.keys, why_no_chain)
        if not (library and _takes_default_server(program, library, matrix, out, progress)):
            return _measure(program, platform, manifest, matrix, out, progress)
    build = backend.with_default_server(plan.build, library)
    return run_handshakes(replace(plan, build=build), out, progress)


def _takes_default_server(
    program: HandshakeProgram, library: Library, matrix: Matrix, out: Path, progress: Progress
) -> bool:
    """The user's configuration describes the device, which is the client unless it has none."""
    if library.default_peer or program.plan.board or program.plan.keeps_server:
        return False
    backend = backend_named(library.name)
    needs = (backend.server_needs(library, program.scenario(cell)) for cell in matrix.runnable)
    lacking = some(sorted({name for each in needs for name in each}), 3)
    problem = f"The test's server needs more than this configuration has ({lacking})"
    if (out / FILE_NAME).exists():
        # A folder holds one build, so the server that it began with stays.
        has_default = read_manifest(out).default_peer == "server"
        if has_default:
            progress.note(f"The server is built from the default configuration, as {out} has it.")
        elif lacking:
            progress.note(f"{problem}, so some test cases are unsupported. A new --out has them.")
        return has_default
    if lacking:
        progress.note(
            f"{problem}, so it is built from the default one, and only the client's figures are "
            "this configuration's. If your device is the server, add "
            f"{library.peer_flag('client', is_wanted=False)}."
        )
    return bool(lacking)


def _measure(
    program: HandshakeProgram,
    platform: Platform[Connection, ConnectionResult],
    manifest: Manifest,
    matrix: Matrix,
    out: Path,
    progress: Progress,
) -> HandshakeOutcome:
    plan = program.plan
    with open_journal(out, manifest) as journal:
        workload = Handshakes(journal.cells, matrix.handshakes, matrix.unsupported)
        handshakes = measure(workload, platform, progress)
        phase = RecordPhase(journal.records, matrix.carriers, {})
        records = _measure_records(phase, program, platform, out, progress)
        unfound, footprints = [], []
        if plan.smallest_heap and isinstance(platform, DevicePlatform):
            unfound = search_heaps(handshakes.entries, platform, journal.cells, progress)
        if plan.footprint and isinstance(platform, QemuPlatform):
            supported = (each for each in handshakes.entries if each.status != "unsupported")
            footprints = link_footprints(
                platform.library,
                [program.scenario(each.cell) for each in supported],
                journal.footprints,
                plan.jobs,
                progress,
                suite_ids=platform.features.suite_ids,
                whole=plan.links_whole,
            )
    return HandshakeOutcome(handshakes, records, footprints, unfound)


def _measure_records(
    phase: RecordPhase,
    program: HandshakeProgram,
    platform: Platform[Connection, ConnectionResult],
    out: Path,
    progress: Progress,
) -> Outcome[RecordMeasurement]:
    """Sending is taken from one peer and receiving from the other, so neither may be a default."""
    plan, library = program.plan, platform.library
    if not (library and library.default_peer and phase.pending(platform.engines)):
        return measure(phase, platform, progress)
    progress.note("Both ways of a record need this configuration, so it is built with both peers.")
    carriers = (program.scenario(each.cell) for each in phase.cases)
    build = backend_named(library.name).with_both_peers(plan.build, library, carriers)
    silent = Progress(progress)
    with open_platform(HandshakeProgram(replace(plan, build=build), silent), out, silent) as both:
        return measure(phase, both, progress)
