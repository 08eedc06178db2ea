"""Links one peer for one kind of connection, and reads the size of the program."""

import json
import re
import tempfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from tlscost.cost_model import PEERS
from tlscost.folder import Log
from tlscost.footprints import Footprint, FootprintKey
from tlscost.profiler import cache, processes
from tlscost.profiler.configuration.header import write_header
from tlscost.profiler.device.firmware import Firmware, emulated_link_flags
from tlscost.profiler.device.key_modules import key_modules
from tlscost.profiler.device.minimal_config import cipher_modules, minimal_config
from tlscost.profiler.progress import Progress
from tlscost.profiler.scenario import Scenario

_HARNESS = cache.BUNDLED / "harness"
_PARTS = ("peer", "setup", "compat", "transport", "resumption", "datagrams", "psa_state")
_APPLICATION = [_HARNESS / f"{name}.c" for name in ("footprint/main", *_PARTS)]
_MODULE_GUARD = re.compile(r"^#if defined\((MBEDTLS_\w+_C)\)(?: &&.*)?$", re.MULTILINE)

Sizes = tuple[int, int]  # flash and static RAM


def link_footprints(
    firmware: Firmware,
    scenarios: Iterable[Scenario],
    log: Log[Footprint],
    jobs: int,
    progress: Progress,
) -> list[Footprint]:
    """Links what the log lacks for these cells, and returns all that they need."""
    programs = {key: each for each in scenarios for key in needed_by(each)}
    pending = [key for key in programs if key not in log.entries or log.entries[key].status != "ok"]
    linkers = {peer: Linker(firmware, peer) for peer in PEERS}
    progress.begin("Linking footprints", len(pending), len(pending))

    def link(key: FootprintKey) -> Footprint:
        return linkers[key.peer].footprint(key, programs[key])

    with processes.in_parallel(link, pending, jobs) as results:
        for _, footprint in results:
            log.append([footprint])
            progress.advance(1, 1)
    return [log.entries[key] for key in programs]


def needed_by(scenario: Scenario) -> list[FootprintKey]:
    keys: list[FootprintKey] = []
    for peer in PEERS:
        key = FootprintKey.of(scenario.cell, peer)
        # A sum would count twice a hash that both the cipher and the certificates use.
        is_shared = not cipher_modules(key.cipher).isdisjoint(key_modules(scenario, key))
        keys += [key, key.usual] if key == key.usual or is_shared else key.terms
    return keys


class Linker:
    """Most files come out the same in most configurations, so each object is compiled once."""

    def __init__(self, firmware: Firmware, peer: str) -> None:
        self._firmware = firmware
        self._library = firmware.library.of(peer)
        self._compiler = [self._library.toolchain.compiler, "-w", *self._library.flags]
        recipe = cache.digest_files(cache.BUNDLED, [*_APPLICATION, Path(__file__)])
        root = cache.cache_root() / "footprints"
        self._folder = root / f"{firmware.folder.name}-{recipe[:8]}"
        compiler = cache.digest(self._library.toolchain.version, *self._compiler)
        self._objects = root / f"objects-{compiler[:16]}"

    def footprint(self, key: FootprintKey, scenario: Scenario) -> Footprint:
        try:
            sizes = self.sizes(minimal_config(self._library, key, scenario))
        except processes.ToolError as error:
            if self._library.preset.config:
                # The user's own configuration built, and only tlscost's reduction of it did not.
                reason = f"this configuration does not reduce to that alone: {error.cause}"
                return Footprint(key, "unsupported", reason)
            return Footprint(key, "failed", f"it does not build: {error.cause}")
        return Footprint(key, "ok", "", *sizes)

    def sizes(self, config: dict[str, str]) -> Sizes:
        """Beyond those of a program that does nothing."""
        header = write_header(config, self._library.source)

        def make(folder: Path) -> None:
            (folder / "minimal_config.h").write_text(header)
            files = [file for file, module in self._modules.items() if module in (None, *config)]
            objects = [self._object(file, folder) for file in (*_APPLICATION, *files)]
            (folder / "sizes.json").write_text(json.dumps(self._link(objects)))

        name = cache.digest(header, *self._compiler)[:16]
        linked = cache.produce(self._folder / f"link-{name}", make)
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
        flags = [*includes, "-iquote", str(_HARNESS), '-DMBEDTLS_CONFIG_FILE="minimal_config.h"']
        text = processes.run([*self._compiler, *flags, "-E", "-P", file])

        def make(folder: Path) -> None:
            (folder / "code.i").write_text(text)
            processes.run([*self._compiler, "-c", "code.i"], cwd=folder)
            (folder / "code.i").unlink()

        return cache.produce(self._objects / cache.digest(text)[:16], make) / "code.o"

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
