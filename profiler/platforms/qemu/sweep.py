"""The sweep on an emulated core."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tlscost.errors import MeasurementError
from tlscost.metrics import QEMU
from tlscost.profiler import machine, processes
from tlscost.profiler.backends.mbedtls.library import with_both_peers
from tlscost.profiler.build import cache, requirements
from tlscost.profiler.build.cores import CORES
from tlscost.profiler.build.firmware import Firmware, firmware_sha256, prepare_firmware
from tlscost.profiler.build.footprint import link_footprints
from tlscost.profiler.credentials.generated import Credentials, descriptions, fingerprints
from tlscost.profiler.platforms.qemu import emulator
from tlscost.profiler.platforms.serial.cell_runner import CellRunner, Result
from tlscost.profiler.platforms.serial.identity import Identity
from tlscost.profiler.platforms.serial.load import check_interrupts
from tlscost.profiler.platforms.serial.requests import Orders, rough_instructions
from tlscost.profiler.platforms.serial.responses import read_greeting, suites_of
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.heap_search import search_heaps
from tlscost.profiler.sweep.plan import Outcome, Pending, Plan, Sink, carry_out, lay_out
from tlscost.profiler.sweep.result_lines import Lines
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.store.folder import open_journal
from tlscost.store.load import LoadCase
from tlscost.store.manifest import Manifest, new_manifest
from tlscost.store.measurements import Cell


def run_emulated(plan: Plan, out: Path, progress: Progress) -> Outcome:
    plan.check_places(out)
    requirements.require("keys", *requirements.purposes_of(CORES[plan.target].family))
    firmware = prepare_firmware(plan.target, plan.build, plan.jobs, progress)
    firmware = replace(firmware, with_load=bool(plan.load.heap_caps))
    identity, greeting = greet_emulated(firmware)
    available = suites_of(greeting)
    if plan.load.interrupt_period:
        with emulator.emulate(firmware) as device:
            progress.note(check_interrupts(device.ask, plan.load))
    keys = plan.ensure_credentials(progress)
    work = lay_out(plan, identity.library, available, keys)
    orders = Orders(keys, plan.seed, plan.link, plan.load)
    runner = CellRunner(identity, available, orders, plan.timeout_s, firmware.chip_heap_bytes)

    def measure(stage: str, pending: Pending, transfers: Sequence[int], keep: Sink) -> None:
        needs_both = firmware.library.stand_in and transfers and pending
        program, chosen = (
            _without_stand_in(plan, firmware, runner, progress)
            if needs_both
            else (firmware, runner)
        )

        def emulate(cell: Cell) -> Result:
            with emulator.emulate(program) as device:
                return chosen.run(device, cell, transfers)

        efforts = {cell: rough_instructions(cell, transfers) for cell in pending}
        progress.begin(stage, len(efforts), sum(efforts.values()))
        with (
            cache.processor(alone=False, progress=progress),
            processes.in_parallel(emulate, pending, plan.jobs) as results,
        ):
            for cell, result in results:
                keep([result.measurement], result.traffic)
                progress.advance(1, efforts[cell])

    def trial(cell: Cell, load: LoadCase) -> Result:
        with emulator.emulate(firmware) as device:
            return runner.trying(load).run(device, cell, ())

    with open_journal(out, _manifest(plan, firmware, keys)) as journal:
        outcome = carry_out(work, [QEMU], measure, journal)
        if plan.smallest_heap:
            measured = [journal.cells.entries[cell, QEMU] for cell in work.cells]
            with cache.processor(alone=False, progress=progress):
                unfound = search_heaps(measured, trial, journal.cells, plan.jobs, progress)
            outcome = replace(outcome, without_smallest_heap=unfound)
        scenarios = [
            Scenario(cell, keys[cell.level], plan.link)
            for cell in work.cells
            if plan.footprint and journal.cells.entries[cell, QEMU].status != "unsupported"
        ]
        linked = link_footprints(
            firmware, scenarios, journal.footprints, plan.jobs, progress, whole=plan.links_whole
        )
        return replace(outcome, footprints=linked)


def greet_emulated(firmware: Firmware) -> tuple[Identity, Lines]:
    try:
        with emulator.emulate(firmware) as device:
            return read_greeting(device.greet())
    except MeasurementError as error:
        advice = "`tlscost doctor` checks the tools"
        raise MeasurementError(
            f"the emulated {firmware.core.target} does not start: {error}. {advice}."
        ) from error


def _without_stand_in(
    plan: Plan, firmware: Firmware, runner: CellRunner, progress: Progress
) -> tuple[Firmware, CellRunner]:
    request = with_both_peers(plan.build, firmware.library, progress)
    whole = prepare_firmware(plan.target, request, plan.jobs, Progress())
    return whole, replace(runner, identity=greet_emulated(whole)[0])


def _manifest(plan: Plan, firmware: Firmware, keys: dict[str, Credentials]) -> Manifest:
    core, library = firmware.core, firmware.library
    return new_manifest(
        seed=plan.seed,
        library=library.source.identity,
        credentials=fingerprints(keys),
        **descriptions(keys),
        **plan.link.sections,
        **plan.load.sections,
        engines={QEMU: emulator.settings(core)},
        machines=[machine.cpu_model()],
        build={
            **describe_core(firmware, firmware_sha256()),
            "chip_heap_bytes": firmware.chip_heap_bytes,
        },
    )


def describe_core(firmware: Firmware, harness_sha256: str) -> dict[str, object]:
    """The build's part of a manifest."""
    core, library = firmware.core, firmware.library
    return {
        "target": core.target,
        **library.describe(core.architecture, harness_sha256),
        "changed_for_target": library.changed_for_target,
    }
