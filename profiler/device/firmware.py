"""Links the device program for QEMU and, from the same objects, for a real ESP32-C3."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler import cache, processes, requirements
from tlscost.profiler.build_request import BuildRequest
from tlscost.profiler.device.cores import CORES, Core
from tlscost.profiler.library import Library, build_library, choose_preset
from tlscost.profiler.programs import STRICT_FLAGS
from tlscost.profiler.progress import Progress
from tlscost.profiler.sources import get_source

FLASHABLE_TARGET = "esp32c3"
# As a process of its own, since it ends the one that calls it and prints as it likes.
ESPTOOL = (sys.executable, "-m", "esptool", "--chip", FLASHABLE_TARGET)

_HARNESS = cache.BUNDLED / "harness"
_SHARED_FOLDERS = (_HARNESS, _HARNESS / "device", _HARNESS / "bare")
_C3 = cache.BUNDLED / "esp32" / "c3"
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

    @property
    def emulated(self) -> Path:
        return self.folder / "qemu.elf"

    @property
    def chip_program(self) -> Path:
        """Absent for another core, or if the code is too large for the chip."""
        return self.folder / "chip.elf"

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
        if self.chip_heap_bytes is None:
            raise InputError(
                f"mbedTLS {self.library.source.version} at {self.library.preset.optimisation} is "
                "too large for the ESP32-C3's SRAM, with two peers' heap. Use the default "
                "library and options; or use the ESP-IDF application, which has 3.6 and runs "
                "from flash: `tlscost build --target esp32c3 --idf`."
            )
        name = f"tlscost-{FLASHABLE_TARGET}.bin"
        settings = ["--flash-mode", "dio", "--flash-freq", "40m", "--flash-size", "2MB"]

        def make(folder: Path) -> None:
            processes.run(
                [*ESPTOOL, "elf2image", *settings, "-o", folder / name, self.chip_program]
            )

        return cache.produce(self.folder / "image", make) / name


def firmware_sha256() -> str:
    folders = (*_SHARED_FOLDERS, _HARNESS / "qemu", _C3)
    return cache.digest_files(cache.BUNDLED, (f for d in folders for f in d.glob("*.[chSl]*")))


def prepare_firmware(target: str, request: BuildRequest, jobs: int, progress: Progress) -> Firmware:
    core = CORES[target]
    requirements.require("build", requirements.purposes_of(core.family)[0])
    source = get_source(request.library, progress)
    if source.series < _OLDEST_SERIES:
        raise InputError(
            f"mbedTLS {source.version} runs on the host alone. For {target}, "
            "pass --library 2.28 or 3.6."
        )
    compiled = build_library(source, choose_preset(request), jobs, progress, core.toolchain)
    return build_firmware(core, compiled, jobs)


def build_firmware(core: Core, library: Library, jobs: int, *, probed: bool = True) -> Firmware:
    recipe = [Path(__file__).read_text("utf-8"), repr(core), str(probed), *STRICT_FLAGS]
    key = cache.digest(library.folder.name, firmware_sha256(), *recipe)[:16]

    def make(folder: Path) -> None:
        try:
            _compile_and_link(Firmware(core, library, folder), key, jobs, probed)
        except processes.ToolError as error:
            raise InputError(
                f"the harness does not build for {core.target} with mbedTLS "
                f"{library.source.version}: {error.cause}. `tlscost doctor` checks the tools."
            ) from error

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


def _compile_and_link(firmware: Firmware, build_id: str, jobs: int, probed: bool) -> None:
    core, library, folder = firmware.core, firmware.library, firmware.folder
    labels = {"CHIP": core.target, "BUILD": build_id, "OPTIMISATION": library.preset.optimisation}
    compiler = [
        *(core.toolchain.compiler, *core.toolchain.flags, *STRICT_FLAGS, *library.harness_flags),
        *library.include_flags("-isystem"),
        *("-iquote", str(_HARNESS), "-DTLSCOST_MAX_COUNTERS=1"),
        *(f'-DTLSCOST_{name}="{value}"' for name, value in labels.items()),
    ]
    files = sorted(file for each in _SHARED_FOLDERS for file in each.glob("*.c"))
    processes.run_all(([*compiler, "-c", file] for file in files), jobs, folder)
    shared = [*(folder / f"{file.stem}.o" for file in files), library.archive(probed=probed)]

    port = [_HARNESS / "qemu" / name for name in ("main.c", core.family.port_file)]
    processes.run([*compiler, *port, *shared, *emulated_link_flags(core), "-o", firmware.emulated])
    if core.target == FLASHABLE_TARGET:
        port = sorted(_C3.glob("*.[cS]"))
        layout = ["-nostartfiles", "--oslib=semihost", "-Wl,--gc-sections", f"-T{_C3}/image.ld"]
        try:
            processes.run([*compiler, *port, *shared, *layout, "-o", firmware.chip_program])
        except processes.ToolError as error:
            if "not fit below" not in error.output:
                raise
    for file in folder.glob("*.o"):
        file.unlink()
