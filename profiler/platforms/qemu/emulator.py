"""A QEMU process as the line to a device."""

import re
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tlscost.errors import MeasurementError
from tlscost.profiler import processes
from tlscost.profiler.build.cores import Core
from tlscost.profiler.build.firmware import Firmware
from tlscost.profiler.platforms.serial.session import Conversation

# Generous, since on a busy machine a process may wait long to start.
_PATIENCE_S = 120


class _Pipe:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._last_words = b""

    def write(self, data: bytes) -> None:
        # If QEMU has ended, `read` says why.
        with suppress(OSError):
            self._connection.sendall(data)

    def read(self, timeout_s: float) -> bytes:
        self._connection.settimeout(timeout_s)
        try:
            data = self._connection.recv(65536)
        except TimeoutError:
            return b""
        except ConnectionError:
            data = b""
        if not data:
            lines = self._last_words.decode(errors="replace").splitlines()
            causes = (line for line in lines if re.search("fault|qemu-(?!.*warning:)", line))
            cause = next(causes, "no message").strip()
            crashed = "the program crashed: " * ("fault" in cause)
            raise MeasurementError(f"QEMU ended: {crashed}{cause}")
        self._last_words = (self._last_words + data)[-4096:]
        return data

    def reset(self) -> None:
        """Each cell has a QEMU of its own, so none is ever in the midst of another."""


def command_for(firmware: Firmware) -> list[str]:
    """To run in the firmware's folder. Its standard input and output are the line."""
    core = firmware.core
    return [
        *(core.family.emulator, *core.machine, "-nodefaults", "-display", "none", "-nic", "none"),
        *("-semihosting", "-icount", f"shift={core.family.icount_shift},sleep=off"),
        *("-kernel", firmware.emulated.name),
    ]


@contextmanager
def emulate(firmware: Firmware) -> Iterator[Conversation]:
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            streams = {"stdin": theirs, "stdout": theirs, "stderr": subprocess.STDOUT}
            process = processes.spawn(command_for(firmware), cwd=firmware.folder, **streams)
        try:
            yield Conversation(_Pipe(ours), _PATIENCE_S)
        finally:
            processes.stop(process)


def settings(core: Core) -> dict[str, object]:
    banner = processes.run([core.family.emulator, "--version"])
    version = re.search(r"\d+\.\d+", banner)
    return {"qemu": version and version[0], "machine": core.machine[1]}
