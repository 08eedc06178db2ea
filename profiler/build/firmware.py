"""Links the device program for QEMU and, from the same objects, for a real ESP32-C3."""

import re
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tlscost.errors import InputError
from tlscost.metrics import PEERS
from tlscost.profiler import processes
from tlscost.profiler.backends.interface import Library
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build import cache
from tlscost.profiler.build.failure import cause_of
from tlscost.profiler.build.harness_files import C3_PORT, HARNESS, TIMING, timing_sha256
from tlscost.profiler.build.objects import Unit
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import STRICT_FLAGS, core_of
from tlscost.profiler.progress import Progress
from tlscost.targets import Target

# As a process of its own, since it ends the one that calls it and prints as it likes.
ESPTOOL = (sys.executable, "-m", "esptool")

# A build's table of functions, and its name in the build that supplies a default peer.
_TLS_TABLE, _DEFAULT_PEER_TABLE = "tlscost_linked_tls", "tlscost_default_peer_tls"
NO_LOAD = C3_PORT / "no_load.c"
_EMULATED_MEMORY_BYTES = 4 * 2**20
_EMULATED_STACK_BYTES = 98304
# Four record buffers, and little else: what the cheapest test case takes.
_LEAST_HEAP_BYTES = 76_000


@dataclass(frozen=True)
class Firmware:
    library: Library
    folder: Path
    harness_sha256: str
    with_load: bool = False  # picks the chip's program that can cap a heap, and so has less
    is_modelled: bool = False  # its emulated program tells the timing model what is counted

    @property
    def target(self) -> Target:
        return self.library.toolchain.target

    @property
    def emulated(self) -> Path:
        return self.folder / "qemu.elf"

    @property
    def link_map(self) -> Path:
        return self.folder / "qemu.map"

    @property
    def model_link_flags(self) -> list[str | Path]:
        """These go last, so that they move no code or variable of the library."""
        if not self.is_modelled:
            return []
        wrapped = ("tlscost_probes_init", "tlscost_report_spans", "tlscost_device_serve")
        flags = [f"-Wl,--wrap={name}" for name in wrapped]
        return [TIMING / "guest.c", *flags, "-Xlinker", f"-Map={self.link_map}"]

    @property
    def chip_program(self) -> Path:
        """Absent for another core, with a default peer, or if the code is too large."""
        return self.folder / ("chip-load.elf" if self.with_load else "chip.elf")

    @cached_property
    def chip_heap_bytes(self) -> int | None:
        """What the flashable image leaves for both peers' heap. None without such an image."""
        if not self.chip_program.exists():
            return None
        listing = processes.run([f"{self.library.toolchain.prefix}nm", self.chip_program])
        bounds = dict(re.findall(r"^(\w+) \w __heap_(start|end)$", listing, re.MULTILINE))
        start, end = sorted(int(address, 16) for address in bounds)
        return end - start if end - start >= _LEAST_HEAP_BYTES else None

    def flash_image(self) -> Path:
        """What goes to address 0 of the chip's flash, in the bootloader's place."""
        if missing := self.library.missing_peer:
            raise InputError(
                f"a board runs both peers on one library, and this configuration has no {missing}. "
                f"Add it with {self.library.peer_flag(missing, is_wanted=True)}, "
                "or emulate without --port."
            )
        if self.chip_heap_bytes is None:
            raise InputError(
                f"{self.library} at {self.library.optimisation} is "
                "too large for the ESP32-C3's SRAM, with two peers' heap. Use the default "
                "library and options; or use the ESP-IDF application, which has 3.6 and runs "
                "from flash: `tlscost build --target esp32c3 --idf`."
            )
        return self.image()

    def image(self) -> Path:
        name = f"tlscost-{self.target}.bin"
        command = [*ESPTOOL, "--chip", self.target.name, "elf2image"]
        command += ["--flash-mode", "dio", "--flash-freq", "40m", "--flash-size", "2MB"]

        def make(folder: Path) -> None:
            processes.run([*command, "-o", folder / name, self.chip_program])

        return cache.produce(self.chip_program.with_suffix(".image"), make) / name


def prepare_firmware(
    target: Target, request: BuildRequest, jobs: int, progress: Progress, *, modelled: bool = False
) -> Firmware:
    library = backend_named(request.library_name).build(request, target, jobs, progress)
    return build_firmware(library, jobs, modelled=modelled)


def build_firmware(
    library: Library, jobs: int, *, probed: bool = True, modelled: bool = False
) -> Firmware:
    target, harness_sha256 = library.toolchain.target, library.harness.device_sha256()
    recipe = [Path(__file__).read_text("utf-8"), repr(target), str(probed), *STRICT_FLAGS]
    recipe += [flag for peer in PEERS for flag in library.harness_flags(peer)]
    key = cache.digest(library.key, harness_sha256, *recipe)[:16]
    name = f"{library.folder.name}-{target}-{key}{model_suffix(modelled)}"
    firmware = Firmware(
        library, cache.cache_root() / "programs" / name, harness_sha256, is_modelled=modelled
    )

    def make(folder: Path) -> None:
        try:
            _compile_and_link(replace(firmware, folder=folder), key, jobs, probed)
        except processes.ToolError as error:
            what = f"the harness, for {target} with {library},"
            raise library.refusal(what, cause_of(error)) from error

    cache.produce(firmware.folder, make)
    return firmware


def model_suffix(modelled: bool) -> str:
    """For the name of a program in the cache."""
    return f"-{timing_sha256()[:8]}" if modelled else ""


def emulated_port(target: Target) -> list[Path]:
    return [HARNESS / "qemu" / name for name in ("main.c", core_of(target).port_file)]


def emulated_link_flags(target: Target, start_up: str = "semihost") -> list[str]:
    """For picolibc's own start-up code and linker script."""
    core = core_of(target)
    layout = {
        "flash": core.flash_address,
        "flash_size": _EMULATED_MEMORY_BYTES,
        "ram": core.ram_address,
        "ram_size": _EMULATED_MEMORY_BYTES,
        "stack_size": _EMULATED_STACK_BYTES,
    }
    symbols = [f"-Wl,--defsym=__{name}={value:#x}" for name, value in layout.items()]
    return ["--oslib=semihost", f"--crt0={start_up}", "-Wl,--gc-sections", *symbols]


def label_flags(library: Library, build_id: str) -> list[str]:
    """What a port says that it is."""
    labels = {
        "CHIP": library.toolchain.target,
        "BUILD": build_id,
        "OPTIMISATION": library.optimisation,
    }
    return [f'-DTLSCOST_{name}="{value}"' for name, value in labels.items()]


def chip_port() -> list[Path]:
    return sorted(C3_PORT.glob("*.[cS]"))


def _compile_and_link(firmware: Firmware, build_id: str, jobs: int, probed: bool) -> None:
    target, library, folder = firmware.target, firmware.library, firmware.folder
    common = [
        *(library.toolchain.compiler, *library.toolchain.flags, *STRICT_FLAGS),
        *("-iquote", str(HARNESS), "-DTLSCOST_MAX_COUNTERS=1", "-DTLSCOST_NAMES_PRF"),
    ]
    own_peer = next(peer for peer in PEERS if library.of(peer) is library)
    compiler = [*common, *library.harness_flags(own_peer), *library.include_flags("-isystem")]
    compiler += label_flags(library, build_id)
    default_peer = []
    if library.default_peer and (peer := library.missing_peer):
        compiler.append(f"-DTLSCOST_DEFAULT_PEER=TLSCOST_{peer.upper()}")
        others = [
            *common,
            *library.harness_flags(peer),
            *library.default_peer.include_flags("-isystem"),
        ]
        default_peer = [_seal_default_peer(library.default_peer, others, jobs, probed)]
    files = library.harness.device()
    shared = [*default_peer, *_compile(library, compiler, files, folder, jobs, probed)]

    port = _objects(library, compiler, emulated_port(target), jobs)
    link = [*firmware.model_link_flags, *emulated_link_flags(target)]
    processes.run([*compiler, *port, *shared, *link, "-o", firmware.emulated])
    if target.has_bare_image and not default_peer:
        port = chip_port()
        ordinary = [*port, *shared]
        for file in library.harness.load():
            ordinary.remove(shared[files.index(file)])
        link_for_chip(firmware, [*compiler, *ordinary])
        loaded = [*(file for file in port if file != NO_LOAD), *shared]
        link_for_chip(
            replace(firmware, with_load=True), [*compiler, "-DTLSCOST_WITH_LOAD", *loaded]
        )
    for file in folder.glob("*.[ao]"):
        file.unlink()


def link_for_chip(firmware: Firmware, command: list[str | Path]) -> None:
    layout = ["-nostartfiles", "--oslib=semihost", "-Wl,--gc-sections", f"-T{C3_PORT}/image.ld"]
    try:
        processes.run([*command, *layout, "-o", firmware.chip_program])
    except processes.ToolError as error:
        if "not fit below" not in error.output:
            raise


def _compile(
    library: Library, compiler: list[str], files: list[Path], folder: Path, jobs: int, probed: bool
) -> list[Path]:
    """The objects, and a copy of the library in which the device can look up static functions."""
    objects = _objects(library, compiler, files, jobs)
    objcopy, archive = f"{library.toolchain.prefix}objcopy", folder / "library.a"
    symbols = [
        f"--globalize-symbol={name}" for name in backend_named(library.name).static_functions
    ]
    processes.run([objcopy, *symbols, library.archive(probed=probed), archive])
    return [*objects, archive]


def _objects(library: Library, compiler: list[str], files: list[Path], jobs: int) -> list[Path]:
    small = library.harness.never_measured()
    units = [Unit(file, ("-Os",) if file in small else ()) for file in files]
    return library.compile(compiler[1:], units, jobs)


def _seal_default_peer(library: Library, compiler: list[str], jobs: int, probed: bool) -> Path:
    """One object of the library and the code that calls it, which shows nothing but its table."""
    toolchain, table = library.toolchain, _DEFAULT_PEER_TABLE

    def make(folder: Path) -> None:
        files, sealed = library.harness.bound_to_library(), folder / "default_peer.o"
        command = [*compiler, f"-D{_TLS_TABLE}={table}"]
        inputs = _compile(library, command, files, folder, jobs, probed)
        # Without picolibc's specs, which would add its linker script.
        flags = [flag for flag in toolchain.flags if flag.startswith("-m")]
        processes.run([toolchain.compiler, *flags, "-nostdlib", "-r", *inputs, "-o", sealed])
        processes.run([f"{toolchain.prefix}objcopy", f"--keep-global-symbol={table}", sealed])
        inputs[-1].unlink()

    recipe = [Path(__file__).read_text("utf-8"), library.harness.device_sha256(), str(probed)]
    name = f"{library.folder.name}-sealed-{cache.digest(*recipe, *compiler)[:16]}"
    return cache.produce(cache.cache_root() / "programs" / name, make) / "default_peer.o"
