"""An emulated core as a platform. Each batch of cases has a QEMU process of its own."""

import re
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from tlscost.errors import MeasurementError
from tlscost.metrics import Engine
from tlscost.profiler import processes
from tlscost.profiler.backends.interface import Library
from tlscost.profiler.build.firmware import Firmware
from tlscost.profiler.build.harness_files import timing_sha256
from tlscost.profiler.build.link_map import LinkMap
from tlscost.profiler.build.toolchain import core_of
from tlscost.profiler.platforms.host.platform import local_manifest
from tlscost.profiler.platforms.program import Program
from tlscost.profiler.platforms.qemu.timing import (
    ModelledSession,
    Plugin,
    build_plugin,
    describe_chip,
    version_of,
    why_no_model,
)
from tlscost.profiler.platforms.serial.load import check_interrupts
from tlscost.profiler.platforms.serial.platform import DevicePlatform
from tlscost.profiler.platforms.serial.responses import read_hello
from tlscost.profiler.platforms.serial.session import SerialSession
from tlscost.profiler.platforms.turns import processor
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.driver import Case, Result
from tlscost.store.manifest import EngineSettings, Manifest
from tlscost.store.timing import TimingModel


class QemuPlatform(DevicePlatform[Case, Result]):
    library: Library

    def __init__(self, program: Program[Case, Result], progress: Progress) -> None:
        self._program, self._firmware = program, program.firmware
        self.library, self.jobs = self._firmware.library, program.plan.jobs
        self._version = version_of(core_of(self._firmware.target).family)
        model = program.plan.timing
        self._plugin = self._load_model(model, progress) if model else None
        with emulate(self._firmware, self._plugin) as session:
            try:
                super().__init__(*read_hello(session.hello()))
            except MeasurementError as error:
                raise MeasurementError(
                    f"the emulated {self._firmware.target} does not start: {error}. "
                    "`tlscost doctor` checks the tools."
                ) from error
            if program.plan.load.interrupt_period:
                progress.note(check_interrupts(session.ask, program.plan.load))

    def _load_model(self, model: TimingModel, progress: Progress) -> Plugin | None:
        firmware, core = self._firmware, core_of(self._firmware.target)
        if problem := why_no_model(core.family):
            progress.note(problem)
            return None
        model = model.replace(plugin_sha256=timing_sha256())
        linked = LinkMap.read(firmware.link_map, firmware.emulated, core.family.prefix)
        return Plugin(model, build_plugin(self._version), describe_chip(model, core, linked))

    def describe(self) -> Manifest:
        firmware = self._firmware
        settings = EngineSettings(qemu=self._version, machine=core_of(firmware.target).machine[0])
        manifest = local_manifest(self.library, firmware.harness_sha256, {Engine.QEMU: settings})
        return manifest.replace(timing=self._plugin.model if self._plugin else None)

    @contextmanager
    def start(self) -> Iterator[Callable[[Case], Result]]:
        with emulate(self._firmware, self._plugin) as session:
            yield self._program.on_device(session, self.identity)

    def occupied(self, progress: Progress) -> AbstractContextManager[None]:
        return processor(alone=False, progress=progress)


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
            crashed = "the program crashed: " if "fault" in cause else ""
            raise MeasurementError(f"QEMU ended: {crashed}{cause}")
        self._last_words = (self._last_words + data)[-4096:]
        return data

    def reset(self) -> None:
        """Each test case has a QEMU of its own, so none is ever in the midst of another."""


def command_for(firmware: Firmware) -> list[str]:
    """To run in the firmware's folder. Its standard input and output are the line."""
    core = core_of(firmware.target)
    return [
        *(core.family.emulator, "-M", *core.machine),
        *("-nodefaults", "-display", "none", "-nic", "none"),
        *("-semihosting", "-icount", f"shift={core.family.icount_shift},sleep=off"),
        *("-kernel", firmware.emulated.name),
    ]


@contextmanager
def emulate(firmware: Firmware, plugin: Plugin | None = None) -> Iterator[SerialSession]:
    ours, theirs = socket.socketpair()
    with ours, ExitStack() as stack:
        with theirs:
            command, session = command_for(firmware), SerialSession(_Pipe(ours), _PATIENCE_S)
            if plugin:
                arguments, reports = stack.enter_context(plugin.start())
                command += arguments
                session = ModelledSession(_Pipe(ours), _PATIENCE_S, plugin.model, reports)
            streams = {"stdin": theirs, "stdout": theirs, "stderr": subprocess.STDOUT}
            process = processes.spawn(command, cwd=firmware.folder, **streams)
        try:
            yield session
        finally:
            processes.stop(process)
