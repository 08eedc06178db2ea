"""A serial port as the line to a board, and flashing through it."""

import errno
import os
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import serial
from serial.tools.list_ports import comports

from tlscost.errors import InputError, TlscostError
from tlscost.profiler import processes
from tlscost.profiler.build.firmware import ESPTOOL
from tlscost.profiler.platforms.serial.session import RestartError
from tlscost.targets import Target

BAUD = 115200
NO_PERMISSION = "no permission. Run `sudo usermod -aG dialout $USER`, and log in again"

# A chip's own USB port goes away for a moment when it resets.
_SECONDS_TO_COME_BACK = 5.0
_POLL_S = 0.1
_RESET_PULSE_S = 0.2
_PSEUDO_TERMINAL_MAJORS = range(136, 144)
_LINE_ERRORS = (OSError, termios.error)


class UnpluggedError(TlscostError):
    """No fault of the test case under way, so it ends the run and marks nothing as failed."""

    exit_status = 1


class PortLine:
    def __init__(self, path: Path, log: BinaryIO | None) -> None:
        self._path = path
        self._log = log
        self._port = serial.Serial(baudrate=BAUD, timeout=_POLL_S, write_timeout=1, exclusive=True)
        self._port.port = str(path)

    def open(self, patience_s: float) -> None:
        deadline = time.monotonic() + patience_s
        while not self._port.is_open:
            try:
                self._port.dtr = self._port.rts = True  # as the kernel sets them on opening
                self._port.open()
            except _LINE_ERRORS:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(_POLL_S)
        # RTS without DTR resets most boards, so RTS goes first. A pseudo-terminal has neither.
        with suppress(*_LINE_ERRORS):
            self._port.rts = False
            self._port.dtr = False

    def close(self) -> None:
        with suppress(*_LINE_ERRORS):
            # Closing waits for unsent bytes, which a hung board never takes.
            self._port.reset_output_buffer()
        with suppress(*_LINE_ERRORS):
            self._port.close()

    def write(self, data: bytes) -> None:
        # What is lost here is asked again, and `read` notices a port that has gone.
        with suppress(*_LINE_ERRORS):
            self._port.write(data)

    def read(self, timeout_s: float) -> bytes:
        try:
            data = self._port.read(max(self._port.in_waiting, 1))
        except _LINE_ERRORS as error:
            self._reconnect()
            raise RestartError("the port went away and came back") from error
        if self._log is not None:
            self._log.write(data)
        return data

    def reset(self) -> None:
        with suppress(*_LINE_ERRORS):
            self._port.rts = True
            time.sleep(_RESET_PULSE_S)
            self._port.rts = False

    def _reconnect(self) -> None:
        self.close()
        time.sleep(_POLL_S)
        try:
            self.open(_SECONDS_TO_COME_BACK)
        except _LINE_ERRORS as error:
            raise UnpluggedError(
                f"{self._path} has gone: is the cable unplugged? Finished work is kept, and the "
                "same command resumes."
            ) from error


@contextmanager
def open_port(path: Path, log: BinaryIO | None, *, was_reset: bool = False) -> Iterator[PortLine]:
    line = PortLine(path, log)
    try:
        line.open(_SECONDS_TO_COME_BACK if was_reset else 0)
    except _LINE_ERRORS as error:
        raise InputError(f"cannot open {path}: {_why_not(error)}.") from error
    try:
        yield line
    finally:
        line.close()


def usb_ports() -> list[str]:
    return sorted(port.device for port in comports() if port.vid)


def check_port(path: Path) -> None:
    if not path.is_char_device():
        ports = ", ".join(usb_ports()) or "none"
        problem = "is no serial port" if path.exists() else "does not exist"
        raise InputError(
            f"{path} {problem}. Plug the board in with a cable that carries data, and pass its "
            f"port. USB serial ports here: {ports}."
        )


def is_pseudo_terminal(path: Path) -> bool:
    return os.major(path.stat().st_rdev) in _PSEUDO_TERMINAL_MAJORS


def flash(path: Path, chip: Target, image: Path) -> None:
    with open_port(path, None):
        pass  # for an error that names the fix
    try:
        processes.run(
            [*ESPTOOL, "--chip", chip.name, "--port", path.absolute(), "write-flash", "0x0", image]
        )
    except processes.ToolError as error:
        raise InputError(
            f"esptool could not flash {path}: {error.cause.rstrip('.')}. Check that it is an "
            "ESP32-C3; if it is, hold BOOT while you press RESET, and try again."
        ) from error


def _why_not(error: Exception) -> str:
    number = getattr(error, "errno", None)
    if number == errno.EACCES:
        return NO_PERMISSION
    if number in (errno.EBUSY, errno.EAGAIN):
        return "another program has it. Close the serial monitor, or the other run"
    return "it does not act as a serial port. Pass the board's, such as /dev/ttyUSB0"
