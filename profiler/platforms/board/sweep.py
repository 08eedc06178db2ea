"""The sweep on a board at a serial port."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tlscost.profiler.build import requirements
from tlscost.profiler.build.firmware import prepare_firmware
from tlscost.profiler.credentials.generated import descriptions, fingerprints
from tlscost.profiler.platforms.board.board import HANDSHAKES, Board, attach, check_before_flashing
from tlscost.profiler.platforms.serial.cell_runner import CellRunner, Result
from tlscost.profiler.platforms.serial.load import check_caps
from tlscost.profiler.platforms.serial.requests import Orders, rough_instructions
from tlscost.profiler.platforms.serial.responses import suites_of
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.heap_search import search_heaps
from tlscost.profiler.sweep.plan import Outcome, Pending, Plan, Sink, carry_out, lay_out
from tlscost.store.folder import open_journal
from tlscost.store.load import LoadCase
from tlscost.store.measurements import Cell
from tlscost.tls.protocols import TLS13
from tlscost.tls.selection import Selection
from tlscost.tls.suites import catalogue


def run_on_board(plan: Plan, board: Board, out: Path, progress: Progress) -> Outcome:
    plan.check_places(out)
    check_before_flashing(plan.target, board, out, HANDSHAKES)
    requirements.require("keys")
    keys = plan.ensure_credentials(progress)
    image = None
    if board.flash:
        firmware = prepare_firmware(plan.target, plan.build, plan.jobs, progress)
        image = replace(firmware, with_load=plan.caps_heaps).flash_image()

    with attach(board, plan.target, HANDSHAKES, image, plan.timeout_s, progress) as attached:
        device, identity = attached.device, attached.identity
        available = suites_of(attached.greeting)
        if plan.caps_heaps:
            check_caps(device.ask)
        orders = Orders(keys, plan.seed, plan.link, plan.load)
        runner = CellRunner(identity, available, orders, plan.timeout_s)

        def measure(stage: str, pending: Pending, transfers: Sequence[int], keep: Sink) -> None:
            efforts = {cell: rough_instructions(cell, transfers) for cell in pending}
            progress.begin(stage, len(efforts), sum(efforts.values()))
            for cell, effort in efforts.items():
                result = runner.run(device, cell, transfers)
                keep([result.measurement], result.traffic)
                progress.advance(1, effort)
                if result.fell_silent:
                    attached.recover()

        def trial(cell: Cell, load: LoadCase) -> Result:
            result = runner.trying(load).run(device, cell, ())
            if result.fell_silent:
                attached.recover()
            return result

        # The user cannot see what an SDK's build lacks, so each such suite gets a row that says so.
        has_classic = plan.axes.protocols != [TLS13]
        classic = frozenset(
            i for i in plan.suites.families if has_classic and catalogue()[i].is_classic
        )
        wanted = replace(plan, suites=plan.suites | Selection(named=classic))
        work = lay_out(wanted, identity.library, available, keys)
        manifest = attached.manifest(plan.seed, fingerprints(keys))
        manifest |= {**descriptions(keys), **plan.link.sections, **plan.load.sections}
        with open_journal(out, manifest) as journal:
            outcome = carry_out(work, [identity.engine], measure, journal)
            if plan.smallest_heap:
                measured = [journal.cells.entries[cell, identity.engine] for cell in work.cells]
                unfound = search_heaps(measured, trial, journal.cells, 1, progress)
                outcome = replace(outcome, without_smallest_heap=unfound)
        return outcome
