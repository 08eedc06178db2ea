"""The sweep on a board at a serial port."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from tlscost import manifest as manifests
from tlscost.cost_model import BOARD
from tlscost.errors import InputError, MeasurementError
from tlscost.folder import check_writable, open_journal
from tlscost.profiler import requirements
from tlscost.profiler.credentials import descriptions, fingerprints
from tlscost.profiler.device import serial_port
from tlscost.profiler.device.answers import read_greeting
from tlscost.profiler.device.cell_runner import CellRunner
from tlscost.profiler.device.commands import Orders, rough_instructions
from tlscost.profiler.device.conversation import PATIENCE_S, Conversation, SilenceError
from tlscost.profiler.device.firmware import FLASHABLE_TARGET, prepare_firmware
from tlscost.profiler.device.identity import Identity
from tlscost.profiler.plan import Outcome, Pending, Plan, Sink, carry_out, lay_out
from tlscost.profiler.progress import Progress
from tlscost.selection import Selection
from tlscost.suites import catalogue
from tlscost.variants import TLS13
from tlscost.wording import board_text, counted


@dataclass(frozen=True, kw_only=True)
class Board:
    port: Path
    flash: bool
    is_real: bool  # a real board is behind a pseudo-terminal
    log: Path | None


def run_on_board(plan: Plan, board: Board, out: Path, progress: Progress) -> Outcome:
    plan.check_places(out)
    _check_before_flashing(plan.target, board, out)
    requirements.require("keys")
    keys = plan.ensure_credentials(progress)
    if board.flash:
        firmware = prepare_firmware(plan.target, plan.build, plan.jobs, progress)
        image = firmware.flash_image()
        progress.note(f"Flashing {board.port}.")
        serial_port.flash(board.port, image)

    with (
        _log_file(board.log) as log,
        serial_port.open_port(board.port, log, was_reset=board.flash) as line,
    ):
        device = Conversation(line, min(plan.timeout_s or PATIENCE_S, 6 * PATIENCE_S))
        progress.note(f"Asking the board at {board.port} what it is.")
        identity, available = _greet(device, plan.target, board)
        progress.note(_introduction(identity))
        orders = Orders(keys, plan.seed, plan.link)
        runner = CellRunner(identity, available, orders, plan.timeout_s)

        def measure(stage: str, pending: Pending, transfers: Sequence[int], keep: Sink) -> None:
            efforts = {cell: rough_instructions(cell, transfers) for cell in pending}
            progress.begin(stage, len(efforts), sum(efforts.values()))
            for cell, effort in efforts.items():
                result = runner.run(device, cell, transfers)
                keep([result.measurement], result.traffic)
                progress.advance(1, effort)
                if result.fell_silent:
                    line.reset()
                    _recover(device, board.port)

        # The user cannot see what an SDK's build lacks, so each such suite gets a row that says so.
        has_classic = plan.axes.protocols != [TLS13]
        classic = frozenset(
            i for i in plan.suites.families if has_classic and catalogue()[i].is_classic
        )
        wanted = replace(plan, suites=plan.suites | Selection(named=classic))
        work = lay_out(wanted, identity.library, available, keys)
        is_vouched = serial_port.is_pseudo_terminal(board.port)
        manifest = identity.manifest(plan.seed, fingerprints(keys), is_vouched=is_vouched)
        manifest |= {**descriptions(keys), **plan.link.sections}
        with open_journal(out, manifest) as journal:
            outcome = carry_out(work, [identity.engine], measure, journal)
        if device.repeats:
            progress.note(f"Asked again after noise or a reset: {counted(device.repeats, 'time')}.")
        return outcome


def _check_before_flashing(target: str, board: Board, out: Path) -> None:
    serial_port.check_port(board.port)
    if board.log:
        if board.log.is_dir() or board.log.resolve().is_relative_to(out.resolve()):
            raise InputError(
                f"--log takes a file, and one outside {out}, which is for results alone."
            )
        check_writable(board.log.parent, "--log")
    if (out / manifests.FILE_NAME).exists():
        existing = manifests.read_manifest(out)
        if manifests.target_of(existing) != target or not manifests.is_from_port(existing):
            raise InputError(f"{out} holds other results than this board's. Pass a new --out.")


@contextmanager
def _log_file(path: Path | None) -> Iterator[BinaryIO | None]:
    if path is None:
        yield None
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as log:
        yield log


def _greet(device: Conversation, target: str, board: Board) -> tuple[Identity, frozenset[int]]:
    try:
        identity, available = read_greeting(device.greet())
    except SilenceError as error:
        problem = _why_silent(device.last_noise, target, board)
        raise InputError(f"the board at {board.port} {problem}.") from error
    if identity.chip != target:
        raise InputError(f"the board at {board.port} is an {identity.chip}. Pass that as --target.")
    if (
        identity.engine == BOARD
        and serial_port.is_pseudo_terminal(board.port)
        and not board.is_real
    ):
        raise InputError(
            f"{board.port} is a pseudo-terminal, and an emulator's cycles must not pass for "
            "measured ones. If a real board is behind it, pass --real-board."
        )
    return identity, available


def _why_silent(noise: bytes, target: str, board: Board) -> str:
    if b"waiting for download" in noise:
        return "waits for a download. Press its RESET button without BOOT, and run again"
    heard = "sends other text than tlscost's" if noise.strip() else "is silent"
    if board.flash:
        return f"{heard}. Press its RESET button, and run again without --flash"
    fixes = [f"`tlscost build --target {target} --idf` shows how to flash the ESP-IDF application"]
    if target != "esp32":
        fixes.append("On the chip's own USB port, that application needs configs/usb")
    if target == FLASHABLE_TARGET:
        fixes.append("Or add --flash, which overwrites what is on it with the bare image")
    return ". ".join([heard, *fixes])


def _introduction(identity: Identity) -> str:
    if identity.engine != BOARD:
        return (
            f"This {identity.chip} counts one for each instruction, so it is an emulator: "
            "the results are emulated instructions, and no time."
        )
    chip = board_text(identity.chip, identity.clock_hz, identity.accelerators)
    return f"Found an {chip}, with mbedTLS {identity.library}."


def _recover(device: Conversation, port: Path) -> None:
    try:
        device.ask("hello")
    except SilenceError as error:
        raise MeasurementError(
            f"the board at {port} no longer answers. Press its RESET button; finished cells are "
            "kept, and the same command resumes."
        ) from error
