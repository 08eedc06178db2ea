"""A run of primitives: on the host, on an emulated core, or on a board."""

import itertools
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tlscost.errors import InputError
from tlscost.metrics import QEMU
from tlscost.profiler import machine
from tlscost.profiler.build import cache, requirements
from tlscost.profiler.build.cores import CORES
from tlscost.profiler.build.firmware import image_of
from tlscost.profiler.credentials.generated import fingerprints
from tlscost.profiler.platforms.board.board import PRIMITIVES, Board, attach, check_before_flashing
from tlscost.profiler.platforms.host import callgrind, papi
from tlscost.profiler.platforms.qemu import emulator
from tlscost.profiler.platforms.qemu.sweep import describe_core, greet_emulated
from tlscost.profiler.platforms.serial.load import check_caps, check_interrupts
from tlscost.profiler.primitives import program
from tlscost.profiler.primitives.on_device import Runner
from tlscost.profiler.primitives.on_host import Host, Measure
from tlscost.profiler.primitives.plan import Plan, Work, lay_out
from tlscost.profiler.primitives.program import Parts
from tlscost.profiler.primitives.requests import Orders
from tlscost.profiler.primitives.responses import blocks_of
from tlscost.profiler.primitives.session import Outcome, Session
from tlscost.profiler.progress import Progress
from tlscost.store.folder import check_destination, check_writable, open_primitives
from tlscost.store.manifest import (
    FILE_NAME,
    Manifest,
    is_of_primitives,
    new_manifest,
    read_manifest,
)
from tlscost.targets import HOST


def run_primitives(plan: Plan, board: Board | None, out: Path, progress: Progress) -> Outcome:
    check_destination(out)
    if (out / FILE_NAME).exists() and not is_of_primitives(read_manifest(out)):
        raise InputError(f"{out} holds handshakes. Pass a new --out for primitives.")
    if plan.credentials and not plan.credentials.is_dir():
        check_writable(plan.credentials.parent, "--credentials")
    if board:
        return _on_board(plan, board, out, progress)
    return (_on_host if plan.target == HOST else _emulated)(plan, out, progress)


def _parts(plan: Plan, progress: Progress) -> Parts:
    return program.prepare_parts(plan.target, plan.build, plan.algorithms, plan.jobs, progress)


@contextmanager
def _session(
    plan: Plan, work: Work, parts: Parts | None, manifest: Manifest, out: Path, progress: Progress
) -> Iterator[Session]:
    with open_primitives(out, manifest | plan.load.sections) as log:
        session = Session(work, parts, log, progress)
        if plan.footprint:
            session.link(plan.jobs)
        yield session


def _manifest(work: Work, parts: Parts, engines: object, build: object) -> Manifest:
    source = parts.library.source
    p256m = {"p256m_sha256": source.p256m_sha256} if source.p256m_sha256 else {}
    return new_manifest(
        seed=work.orders.seed,
        library=source.identity | p256m,
        credentials=fingerprints(work.orders.credentials),
        engines=engines,
        machines=[machine.cpu_model()],
        build=build,
    )


def _on_host(plan: Plan, out: Path, progress: Progress) -> Outcome:
    requirements.require(*plan.engines)
    parts = _parts(plan, progress)
    library = parts.library
    with cache.workspace() as workspace:
        hosts = {
            engine: Host(
                program.build_for_host(parts, timed=engine == papi.NAME, jobs=plan.jobs),
                *(workspace, Orders({}, plan.seed), plan.time_budget_s),
            )
            for engine in plan.engines
        }
        blocks = blocks_of(hosts[plan.engines[0]].greet())
        work = lay_out(plan, library.source.version, blocks, parts, progress)
        engines = {
            engine: host.counters().settings()
            if engine == papi.NAME
            else callgrind.settings(exact=True)
            for engine, host in hosts.items()
        }
        build = library.describe(platform.machine(), program.sources_sha256())
        manifest = _manifest(work, parts, engines, build)
        with _session(plan, work, parts, manifest, out, progress) as session:
            for engine, host in hosts.items():
                is_timed, ready = engine == papi.NAME, replace(host, orders=work.orders)
                with cache.processor(alone=is_timed, progress=progress):
                    if is_timed:
                        session.measure("Timing", engine, ready.timer, 1)
                    else:
                        session.measure("Simulating", engine, ready.simulator, plan.jobs)
            return session.outcome


def _emulated(plan: Plan, out: Path, progress: Progress) -> Outcome:
    core = CORES[plan.target]
    requirements.require(*requirements.purposes_of(core.family))
    parts = _parts(plan, progress)
    firmware = program.build_for_core(parts, plan.jobs)
    identity, greeting = greet_emulated(firmware)
    if plan.load.interrupt_period:
        with emulator.emulate(firmware) as device:
            progress.note(check_interrupts(device.ask, plan.load))
    work = lay_out(plan, identity.library, blocks_of(greeting), parts, progress)

    @contextmanager
    def start() -> Iterator[Measure]:
        with emulator.emulate(firmware) as device:
            yield Runner(device, identity, work.orders, plan.load).measure

    build = describe_core(firmware, program.sources_sha256())
    manifest = _manifest(work, parts, {QEMU: emulator.settings(core)}, build)
    with (
        _session(plan, work, parts, manifest, out, progress) as session,
        cache.processor(alone=False, progress=progress),
    ):
        session.measure("Emulating", QEMU, start, plan.jobs)
        return session.outcome


def flash_image(parts: Parts, jobs: int) -> Path:
    firmware = program.build_for_core(parts, jobs)
    if not firmware.chip_program.exists():
        raise InputError(
            "this build is too large for the ESP32-C3's SRAM. Pass --opt Os, or leave modules out "
            "with --undefine."
        )
    return image_of(firmware.chip_program)


def _on_board(plan: Plan, board: Board, out: Path, progress: Progress) -> Outcome:
    check_before_flashing(plan.target, board, out, PRIMITIVES)
    parts = _parts(plan, progress) if board.flash else None
    image = flash_image(parts, plan.jobs) if parts else None
    with attach(board, plan.target, PRIMITIVES, image, plan.timeout_s, progress) as attached:
        identity = attached.identity
        if plan.load.heap_caps:
            check_caps(attached.device.ask)
        work = lay_out(plan, identity.library, blocks_of(attached.greeting), parts, progress)
        runner = Runner(attached.device, identity, work.orders, plan.load)

        starts = itertools.count()

        @contextmanager
        def start() -> Iterator[Measure]:
            if next(starts):
                attached.recover()
            yield runner.measure

        manifest = attached.manifest(plan.seed, fingerprints(work.orders.credentials))
        with _session(plan, work, parts, manifest, out, progress) as session:
            session.measure("Measuring", identity.engine, start, 1)
            return session.outcome
