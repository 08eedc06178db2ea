"""Links one peer with one key exchange and one cipher, and reads the size of the program."""

import json
import re
import tempfile
from functools import cached_property
from pathlib import Path

from tlscost.cost_model import PEERS
from tlscost.folder import Log
from tlscost.footprints import CIPHER_CARRIER, Footprint, FootprintKey, usual_cipher
from tlscost.levels import LEVELS
from tlscost.measurements import Cell
from tlscost.profiler import cache, processes
from tlscost.profiler.device.firmware import Firmware, emulated_link_flags
from tlscost.profiler.device.minimal_config import minimal_config
from tlscost.profiler.progress import Progress

_HARNESS = cache.BUNDLED / "harness"
_APPLICATION = [
    _HARNESS / name
    for name in (
        "footprint/main.c",
        "peer.c",
        "setup.c",
        "compat.c",
        "transport.c",
        "resumption.c",
        "psa_state.c",
    )
]
_MODULE_GUARD = re.compile(r"^#if defined\((MBEDTLS_\w+_C)\)(?: &&.*)?$", re.MULTILINE)

Sizes = tuple[int, int]  # flash and static RAM


def link_footprints(
    firmware: Firmware, cells: list[Cell], log: Log[Footprint], jobs: int, progress: Progress
) -> list[Footprint]:
    """Links what the log lacks for these cells, and returns all that they need."""
    keys = list(dict.fromkeys(key for cell in cells for key in _needed_by(cell)))
    pending = [key for key in keys if key not in log.entries or log.entries[key].status != "ok"]
    linker = Linker(firmware)
    progress.begin("Linking footprints", len(pending), len(pending))
    with processes.in_parallel(linker.footprint, pending, jobs) as results:
        for _, footprint in results:
            log.append([footprint])
            progress.advance(1, 1)
    return [log.entries[key] for key in keys]


def _needed_by(cell: Cell) -> list[FootprintKey]:
    key_exchange, cipher = cell.suite.key_exchange, cell.suite.cipher
    usual = usual_cipher(key_exchange)
    keys = [(key_exchange, peer, cell.level, usual) for peer in PEERS]
    ciphers = (usual_cipher(CIPHER_CARRIER[0]), usual, cipher) if cipher != usual else ()
    return keys + [(*CIPHER_CARRIER, cell.level, each) for each in ciphers]


class Linker:
    """Most files come out the same in most configurations, so each object is compiled once."""

    def __init__(self, firmware: Firmware) -> None:
        self._firmware = firmware
        self._library = firmware.library
        self._compiler = [self._library.toolchain.compiler, "-w", *self._library.flags]
        recipe = cache.digest_files(cache.BUNDLED, [*_APPLICATION, Path(__file__)])
        self._folder = cache.cache_root() / "footprints" / f"{firmware.folder.name}-{recipe[:8]}"

    def footprint(self, key: FootprintKey) -> Footprint:
        key_exchange, peer, level, cipher = key
        config = minimal_config(self._library, key_exchange, (peer,), LEVELS[level], cipher)
        try:
            sizes = self.sizes(config)
        except processes.ToolError as error:
            return Footprint(*key, "failed", f"it does not build: {error.cause}")
        return Footprint(*key, "ok", "", *sizes)

    def sizes(self, config: dict[str, str]) -> Sizes:
        """Beyond those of a program that does nothing."""
        header = "".join(f"#define {name} {value}\n" for name, value in config.items())
        # 2.x leaves this to the configuration file.
        header += '#include "mbedtls/check_config.h"\n' * (self._library.source.series < (3, 0))

        def make(folder: Path) -> None:
            (folder / "minimal_config.h").write_text(header)
            files = [file for file, module in self._modules.items() if module in (None, *config)]
            objects = [self._object(file, folder) for file in (*_APPLICATION, *files)]
            (folder / "sizes.json").write_text(json.dumps(self._link(objects)))

        linked = cache.produce(self._folder / f"link-{cache.digest(header)[:16]}", make)
        flash, ram = json.loads((linked / "sizes.json").read_text())
        return flash - self._empty_program[0], ram - self._empty_program[1]

    @cached_property
    def _modules(self) -> dict[Path, str | None]:
        """Each file, and the module without which it is empty, if its outermost #if tells.

        A wrong guess can only fail a link, and never shrink one.
        """
        modules = {}
        for file in sorted((self._library.source.folder / "library").glob("*.c")):
            text = file.read_text(errors="replace")
            guard = _MODULE_GUARD.match(text, text.find("\n#if") + 1)
            last_line = text.rstrip().rpartition("\n")[2]
            is_whole = guard and "||" not in guard[0] and guard[1] in last_line
            modules[file] = guard[1] if guard and is_whole else None
        return modules

    @cached_property
    def _empty_program(self) -> Sizes:
        with tempfile.TemporaryDirectory() as name:
            (source := Path(name) / "empty.c").write_text("int main(void) { return 0; }\n")
            return self._link([source])

    def _object(self, file: Path, config_folder: Path) -> Path:
        tree = self._library.source.folder
        includes = [f"-I{path}" for path in (config_folder, tree / "include", tree / "library")]
        flags = [
            *includes,
            "-DTLSCOST_WITHOUT_CLIENT_AUTH",
            "-DTLSCOST_WITHOUT_RESUMPTION",
            "-iquote",
            str(_HARNESS),
            '-DMBEDTLS_CONFIG_FILE="minimal_config.h"',
        ]
        text = processes.run([*self._compiler, *flags, "-E", "-P", file])

        def make(folder: Path) -> None:
            (folder / "code.i").write_text(text)
            processes.run([*self._compiler, "-c", "code.i"], cwd=folder)
            (folder / "code.i").unlink()

        return cache.produce(self._folder / cache.digest(text)[:16], make) / "code.o"

    def _link(self, inputs: list[Path]) -> Sizes:
        with tempfile.TemporaryDirectory() as name:
            program = Path(name) / "program.elf"
            # Start-up code that shares nothing with mbedTLS, so that none of that is subtracted.
            flags = emulated_link_flags(self._firmware.core, "minimal")
            processes.run([*self._compiler, *inputs, *flags, "-o", program])
            return _read_sizes(program)


def _read_sizes(program: Path) -> Sizes:
    # It takes a while to import, and most commands do without it.
    from elftools.elf.constants import SH_FLAGS
    from elftools.elf.elffile import ELFFile

    flash_bytes = ram_bytes = 0
    with program.open("rb") as file:
        for section in ELFFile(file).iter_sections():
            flags, is_stored = section["sh_flags"], section["sh_type"] != "SHT_NOBITS"
            # Thread-local zeroes are listed twice: as themselves, and as the space that they take.
            if flags & SH_FLAGS.SHF_ALLOC and (is_stored or not flags & SH_FLAGS.SHF_TLS):
                flash_bytes += section["sh_size"] * is_stored
                ram_bytes += section["sh_size"] * bool(flags & SH_FLAGS.SHF_WRITE)
    return flash_bytes, ram_bytes
