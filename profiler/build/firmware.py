"""Links the device program for QEMU and, from the same objects, for a real ESP32-C3."""

import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from tlscost.errors import InputError
from tlscost.metrics import PEERS
from tlscost.profiler import processes
from tlscost.profiler.backends.mbedtls.configuration.presets import choose_preset
from tlscost.profiler.backends.mbedtls.configuration.settle import MACRO_OF_PEER
from tlscost.profiler.backends.mbedtls.library import Library, build_library, refusal
from tlscost.profiler.backends.mbedtls.source import Source, get_source
from tlscost.profiler.build import cache, harness_files, requirements
from tlscost.profiler.build.cores import CORES, Core
from tlscost.profiler.build.failure import cause_of
from tlscost.profiler.build.objects import Compiler, Unit
from tlscost.profiler.build.programs import STRICT_FLAGS
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.progress import Progress

FLASHABLE_TARGET = "esp32c3"
# As a process of its own, since it ends the one that calls it and prints as it likes.
ESPTOOL = (sys.executable, "-m", "esptool", "--chip", FLASHABLE_TARGET)

_HARNESS, _C3 = harness_files.HARNESS, harness_files.C3_PORT
NO_LOAD = _C3 / "no_load.c"
_EMULATED_MEMORY_BYTES = 4 * 2**20
_EMULATED_STACK_BYTES = 32768
# Four record buffers, and little else: what the cheapest cell takes.
_LEAST_HEAP_BYTES = 76_000
_OLDEST_SERIES = (2, 28)


@dataclass(frozen=True)
class Firmware:
    core: Core
    library: Library
    folder: Path
    with_load: bool = False  # picks the chip's program that can cap a heap, and so has less

    @property
    def emulated(self) -> Path:
        return self.folder / "qemu.elf"

    @property
    def chip_program(self) -> Path:
        """Absent for another core, with a stand-in, or if the code is too large for the chip."""
        return self.folder / ("chip-load.elf" if self.with_load else "chip.elf")

    @property
    def chip_heap_bytes(self) -> int | None:
        """What the flashable image leaves for both peers' heap. None without such an image."""
        if not self.chip_program.exists():
            return None
        listing = processes.run([f"{self.core.family.prefix}nm", self.chip_program])
        bounds = dict(re.findall(r"^(\w+) \w __heap_(start|end)$", listing, re.MULTILINE))
        start, end = sorted(int(address, 16) for address in bounds)
        return end - start if end - start >= _LEAST_HEAP_BYTES else None

    def flash_image(self) -> Path:
        """What goes to address 0 of the chip's flash, in the bootloader's place."""
        if missing := self.library.missing_peer:
            raise InputError(
                f"a board runs both peers on one library, and this configuration has no {missing}. "
                f"Add it with --define {MACRO_OF_PEER[missing]}, or emulate without --port."
            )
        if self.chip_heap_bytes is None:
            raise InputError(
                f"mbedTLS {self.library.source.version} at {self.library.preset.optimisation} is "
                "too large for the ESP32-C3's SRAM, with two peers' heap. Use the default "
                "library and options; or use the ESP-IDF application, which has 3.6 and runs "
                "from flash: `tlscost build --target esp32c3 --idf`."
            )
        return image_of(self.chip_program)


def image_of(chip_program: Path) -> Path:
    name = f"tlscost-{FLASHABLE_TARGET}.bin"
    settings = ["--flash-mode", "dio", "--flash-freq", "40m", "--flash-size", "2MB"]

    def make(folder: Path) -> None:
        processes.run([*ESPTOOL, "elf2image", *settings, "-o", folder / name, chip_program])

    return cache.produce(chip_program.with_suffix(".image"), make) / name


def firmware_sha256() -> str:
    return harness_files.device_sha256()


def source_for(target: str, request: BuildRequest, progress: Progress) -> Source:
    requirements.require("build", requirements.purposes_of(CORES[target].family)[0])
    source = get_source(request.library, progress)
    if source.series < _OLDEST_SERIES:
        raise InputError(
            f"mbedTLS {source.version} runs on the host alone. For {target}, "
            "pass --library 2.28 or 3.6."
        )
    return source


def prepare_firmware(target: str, request: BuildRequest, jobs: int, progress: Progress) -> Firmware:
    core, source = CORES[target], source_for(target, request, progress)
    compiled = build_library(source, choose_preset(request), jobs, progress, core.toolchain)
    return build_firmware(core, compiled, jobs)


def build_firmware(core: Core, library: Library, jobs: int, *, probed: bool = True) -> Firmware:
    recipe = [Path(__file__).read_text("utf-8"), repr(core), str(probed), *STRICT_FLAGS]
    recipe += [flag for peer in PEERS for flag in library.harness_flags(peer)]
    key = cache.digest(library.key, firmware_sha256(), *recipe)[:16]

    def make(folder: Path) -> None:
        try:
            _compile_and_link(Firmware(core, library, folder), key, jobs, probed)
        except processes.ToolError as error:
            what = f"the harness, for {core.target} with mbedTLS {library.source.version},"
            raise refusal(what, library.preset, cause_of(error)) from error

    name = f"{library.source.version}-{library.preset.name}-{core.target}-{key}"
    return Firmware(core, library, cache.produce(cache.cache_root() / "programs" / name, make))


def emulated_link_flags(core: Core, start_up: str = "semihost") -> list[str]:
    """For picolibc's own start-up code and linker script."""
    layout = {
        "flash": core.family.flash_address,
        "flash_size": _EMULATED_MEMORY_BYTES,
        "ram": core.family.ram_address,
        "ram_size": _EMULATED_MEMORY_BYTES,
        "stack_size": _EMULATED_STACK_BYTES,
    }
    symbols = [f"-Wl,--defsym=__{name}={value:#x}" for name, value in layout.items()]
    return ["--oslib=semihost", f"--crt0={start_up}", "-Wl,--gc-sections", *symbols]


def label_flags(core: Core, library: Library, build_id: str) -> list[str]:
    """What a port says that it is."""
    labels = {"CHIP": core.target, "BUILD": build_id, "OPTIMISATION": library.preset.optimisation}
    return [f'-DTLSCOST_{name}="{value}"' for name, value in labels.items()]


def chip_port() -> list[Path]:
    return sorted(_C3.glob("*.[cS]"))


def _compile_and_link(firmware: Firmware, build_id: str, jobs: int, probed: bool) -> None:
    core, library, folder = firmware.core, firmware.library, firmware.folder
    common = [
        *(core.toolchain.compiler, *core.toolchain.flags, *STRICT_FLAGS),
        *("-iquote", str(_HARNESS), "-DTLSCOST_MAX_COUNTERS=1", "-DTLSCOST_NAMES_PRF"),
        *label_flags(core, library, build_id),
    ]
    own_peer = next(peer for peer in PEERS if library.of(peer) is library)
    compiler = [*common, *library.harness_flags(own_peer), *library.include_flags("-isystem")]
    stand_in = []
    if library.stand_in and (peer := library.missing_peer):
        compiler.append(f"-D{harness_files.DEFAULT_PEER_MACRO}=TLSCOST_{peer.upper()}")
        others = [
            *common,
            *library.harness_flags(peer),
            *library.stand_in.include_flags("-isystem"),
        ]
        stand_in = [_seal_stand_in(library.stand_in, others, folder, jobs, probed)]
    files = harness_files.device()
    shared = [*stand_in, *_compile(library, compiler, files, folder, jobs, probed)]

    port = [_HARNESS / "qemu" / name for name in ("main.c", core.family.port_file)]
    port = _objects(library, compiler, port, jobs)
    processes.run([*compiler, *port, *shared, *emulated_link_flags(core), "-o", firmware.emulated])
    if core.target == FLASHABLE_TARGET and not stand_in:
        port = chip_port()
        ordinary = [*port, *shared]
        for file in harness_files.load():
            ordinary.remove(shared[files.index(file)])
        link_for_chip(firmware, [*compiler, *ordinary])
        loaded = [*(file for file in port if file != NO_LOAD), *shared]
        link_for_chip(
            replace(firmware, with_load=True), [*compiler, "-DTLSCOST_WITH_LOAD", *loaded]
        )
    for file in folder.glob("*.[ao]"):
        file.unlink()


def link_for_chip(firmware: Firmware, command: list[str | Path]) -> None:
    layout = ["-nostartfiles", "--oslib=semihost", "-Wl,--gc-sections", f"-T{_C3}/image.ld"]
    try:
        processes.run([*command, *layout, "-o", firmware.chip_program])
    except processes.ToolError as error:
        if "not fit below" not in error.output:
            raise


def _compile(
    library: Library, compiler: list[str], files: list[Path], folder: Path, jobs: int, probed: bool
) -> list[Path]:
    """The objects, and a copy of the library in which the device can look up its static PRF."""
    objects = _objects(library, compiler, files, jobs)
    objcopy, archive = f"{library.toolchain.prefix}objcopy", folder / "mbedtls.a"
    processes.run(
        [objcopy, "--globalize-symbol=tls_prf_generic", library.archive(probed=probed), archive]
    )
    return [*objects, archive]


def _objects(library: Library, compiler: list[str], files: list[Path], jobs: int) -> list[Path]:
    small = harness_files.never_measured()
    units = [Unit(file, ("-Os",) if file in small else ()) for file in files]
    return Compiler(library.toolchain, compiler[1:], library.folder).compile(units, jobs)


def _seal_stand_in(
    library: Library, compiler: list[str], folder: Path, jobs: int, probed: bool
) -> Path:
    """One object of the library and the code that calls it, which shows nothing but its table."""
    files = harness_files.bound_to_library()
    sealed, table = folder / "stand_in.o", harness_files.DEFAULT_PEER_TABLE
    inputs = _compile(
        library, [*compiler, f"-D{harness_files.TLS_TABLE}={table}"], files, folder, jobs, probed
    )
    # Without picolibc's specs, which would add its linker script.
    flags = [flag for flag in library.toolchain.flags if flag.startswith("-m")]
    processes.run([library.toolchain.compiler, *flags, "-nostdlib", "-r", *inputs, "-o", sealed])
    processes.run([f"{library.toolchain.prefix}objcopy", f"--keep-global-symbol={table}", sealed])
    return sealed
