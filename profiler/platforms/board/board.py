"""Flashes a board at a serial port, asks what it is, and brings it back when it falls silent."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from tlscost.errors import InputError, MeasurementError
from tlscost.metrics import BOARD
from tlscost.profiler.build.firmware import FLASHABLE_TARGET
from tlscost.profiler.platforms.board import serial_port
from tlscost.profiler.platforms.serial.identity import Identity
from tlscost.profiler.platforms.serial.responses import read_greeting
from tlscost.profiler.platforms.serial.session import PATIENCE_S, Conversation, Line, SilenceError
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.result_lines import Lines
from tlscost.store import manifest as manifests
from tlscost.store.folder import check_writable
from tlscost.text.formatting import board_text, counted

# What a firmware measures.
HANDSHAKES, PRIMITIVES = "handshakes", "primitives"


@dataclass(frozen=True, kw_only=True)
class Board:
    port: Path
    flash: bool
    is_real: bool  # a real board is behind a pseudo-terminal
    log: Path | None


@dataclass(frozen=True)
class Attached:
    port: Path
    line: Line
    device: Conversation
    identity: Identity
    greeting: Lines

    def manifest(self, seed: int, fingerprints: dict[str, str]) -> manifests.Manifest:
        is_vouched = serial_port.is_pseudo_terminal(self.port)
        return self.identity.manifest(seed, fingerprints, is_vouched=is_vouched)

    def recover(self) -> None:
        self.line.reset()
        try:
            self.device.ask("hello")
        except SilenceError as error:
            raise MeasurementError(
                f"the board at {self.port} no longer answers. Press its RESET button; finished "
                "cells are kept, and the same command resumes."
            ) from error


@contextmanager
def attach(
    board: Board,
    target: str,
    program: str,
    image: Path | None,
    timeout_s: float | None,
    progress: Progress,
) -> Iterator[Attached]:
    """`program` is HANDSHAKES or PRIMITIVES. An `image` is flashed first."""
    if image:
        progress.note(f"Flashing {board.port}.")
        serial_port.flash(board.port, image)
    with (
        _log_file(board.log) as log,
        serial_port.open_port(board.port, log, was_reset=board.flash) as line,
    ):
        device = Conversation(line, min(timeout_s or PATIENCE_S, 6 * PATIENCE_S))
        progress.note(f"Asking the board at {board.port} what it is.")
        identity, greeting = _greet(device, target, program, board)
        progress.note(_introduction(identity))
        yield Attached(board.port, line, device, identity, greeting)
        if device.repeats:
            progress.note(f"Asked again after noise or a reset: {counted(device.repeats, 'time')}.")


def check_before_flashing(target: str, board: Board, out: Path, program: str) -> None:
    serial_port.check_port(board.port)
    if board.log:
        if board.log.is_dir() or board.log.resolve().is_relative_to(out.resolve()):
            raise InputError(
                f"--log takes a file, and one outside {out}, which is for results alone."
            )
        check_writable(board.log.parent, "--log")
    if (out / manifests.FILE_NAME).exists():
        existing = manifests.read_manifest(out)
        is_its_kind = manifests.is_of_primitives(existing) == (program == PRIMITIVES)
        is_its_board = manifests.target_of(existing) == target and manifests.is_from_port(existing)
        if not (is_its_kind and is_its_board):
            raise InputError(f"{out} holds other results than this board's. Pass a new --out.")


@contextmanager
def _log_file(path: Path | None) -> Iterator[BinaryIO | None]:
    if path is None:
        yield None
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as log:
        yield log


def _greet(device: Conversation, target: str, program: str, board: Board) -> tuple[Identity, Lines]:
    try:
        identity, greeting = read_greeting(device.greet())
    except SilenceError as error:
        problem = _why_silent(device.last_noise, target, program, board)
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
    present = PRIMITIVES if greeting.all("program") else HANDSHAKES
    if present != program:
        raise InputError(
            f"the board at {board.port} has the firmware for {present}, and this command needs "
            f"that for {program}. {_how_to_flash(target, program)}."
        )
    return identity, greeting


def _why_silent(noise: bytes, target: str, program: str, board: Board) -> str:
    if b"waiting for download" in noise:
        return "waits for a download. Press its RESET button without BOOT, and run again"
    heard = "sends other text than tlscost's" if noise.strip() else "is silent"
    if board.flash:
        return f"{heard}. Press its RESET button, and run again without --flash"
    return f"{heard}. {_how_to_flash(target, program)}"


def _how_to_flash(target: str, program: str) -> str:
    command = f"tlscost build --target {target} --idf" + " --primitives" * (program == PRIMITIVES)
    fixes = [f"`{command}` shows how to flash the ESP-IDF application"]
    if target != "esp32":
        fixes.append("On the chip's own USB port, that application needs configs/usb")
    if target == FLASHABLE_TARGET:
        fixes.append("Or add --flash, which overwrites what is on it with the bare image")
    return ". ".join(fixes)


def _introduction(identity: Identity) -> str:
    if identity.engine != BOARD:
        return (
            f"This {identity.chip} counts one for each instruction, so it is an emulator: "
            "the results are emulated instructions, and no time."
        )
    chip = board_text(identity.chip, identity.clock_hz, identity.accelerators)
    return f"Found an {chip}, with mbedTLS {identity.library}."
