"""Links one peer for one kind of connection, and reads the size of the program."""

import json
import tempfile
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tlscost.metrics import PEERS
from tlscost.profiler import processes
from tlscost.profiler.backends.mbedtls.archives import source_files
from tlscost.profiler.backends.mbedtls.configuration.header import write_header
from tlscost.profiler.backends.mbedtls.key_modules import key_modules
from tlscost.profiler.backends.mbedtls.library import CONFIG_HEADER
from tlscost.profiler.backends.mbedtls.minimal_config import (
    cipher_modules,
    minimal_config,
    unused_by_application,
)
from tlscost.profiler.build import cache, harness_files
from tlscost.profiler.build.firmware import Firmware, emulated_link_flags
from tlscost.profiler.build.objects import Compiler, Unit
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.store.folder import Log
from tlscost.store.footprints import Footprint, FootprintKey

_HARNESS, _APPLICATION = harness_files.HARNESS, harness_files.footprint()

Sizes = tuple[int, int]  # flash and static RAM


def link_footprints(
    firmware: Firmware,
    scenarios: Iterable[Scenario],
    log: Log[Footprint],
    jobs: int,
    progress: Progress,
    *,
    whole: bool = False,
) -> list[Footprint]:
    """Links what the log lacks for these cells, and returns all that they need.

    With `whole`, or if the build is for one suite anyway, it is linked as it was counted.
    """
    whole = whole or firmware.library.is_dedicated
    peers = firmware.library.settled.peers
    programs = {
        key: each
        for each in scenarios
        for key in ([FootprintKey.of(each.cell, p) for p in peers] if whole else needed_by(each))
    }
    pending = [key for key in programs if key not in log.entries or log.entries[key].status != "ok"]
    linkers = {peer: Linker(firmware, peer) for peer in PEERS}
    progress.begin("Linking footprints", len(pending), len(pending))

    def link(key: FootprintKey) -> Footprint:
        linker = linkers[key.peer]
        return linker.whole(key) if whole else linker.footprint(key, programs[key])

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
    def __init__(self, firmware: Firmware, peer: str) -> None:
        self._firmware = firmware
        self._library = firmware.library.of(peer)
        self._compiler = [self._library.toolchain.compiler, "-w", *self._library.flags]
        recipe = cache.digest_files(cache.BUNDLED, [*_APPLICATION, Path(__file__)])
        root = cache.cache_root() / "footprints"
        self._folder = root / f"{firmware.folder.name}-{recipe[:8]}"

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

    def whole(self, key: FootprintKey) -> Footprint:
        """From the very objects that were counted, but for their probes."""
        defines = [f"-D{name}" for name in unused_by_application(key)]
        try:
            application = self._objects(_APPLICATION, self._library.folder, *defines)
            sizes = self._link([*application, self._library.archive(probed=False)])
            return Footprint(key, "ok", "", *self._beyond_empty(sizes))
        except processes.ToolError as error:
            return Footprint(key, "failed", f"it does not link: {error.cause}")

    def sizes(self, config: dict[str, str]) -> Sizes:
        """Beyond those of a program that does nothing."""
        header = write_header(config, self._library.source)

        def make(folder: Path) -> None:
            (folder / CONFIG_HEADER).write_text(header)
            files = source_files(self._library.source, config)
            # All the files that are turned off share one object.
            objects = [path.resolve() for path in self._objects([*_APPLICATION, *files], folder)]
            objects = list(dict.fromkeys(objects))
            (folder / "sizes.json").write_text(json.dumps(self._link(objects)))

        name = cache.digest(header, *self._compiler)[:16]
        linked = cache.produce(self._folder / f"link-{name}", make)
        flash, ram = json.loads((linked / "sizes.json").read_text())
        return self._beyond_empty((flash, ram))

    def _beyond_empty(self, sizes: Sizes) -> Sizes:
        return sizes[0] - self._empty_program[0], sizes[1] - self._empty_program[1]

    @cached_property
    def _empty_program(self) -> Sizes:
        with tempfile.TemporaryDirectory() as name:
            (source := Path(name) / "empty.c").write_text("int main(void) { return 0; }\n")
            return self._link([source])

    def _objects(self, files: Iterable[Path], config_folder: Path, *defines: str) -> list[Path]:
        includes = replace(self._library, folder=config_folder).include_flags("-I")
        flags = [*self._compiler[1:], *includes, *defines, "-iquote", str(_HARNESS)]
        return Compiler(self._library.toolchain, flags, config_folder).compile(map(Unit, files), 1)

    def _link(self, inputs: list[Path]) -> Sizes:
        with tempfile.TemporaryDirectory() as name:
            program = Path(name) / "program.elf"
            # Start-up code that shares nothing with mbedTLS, so that none of that is subtracted.
            flags = emulated_link_flags(self._firmware.core, "minimal")
            processes.run([*self._compiler, *inputs, *flags, "-o", program])
            return read_sizes(program)


def read_sizes(program: Path, only: Collection[str] = ()) -> Sizes:
    """Of all its sections, or `only` of those with these names."""
    # It takes a while to import, and most commands do without it.
    from elftools.elf.constants import SH_FLAGS
    from elftools.elf.elffile import ELFFile

    flash_bytes = ram_bytes = 0
    with program.open("rb") as file:
        for section in ELFFile(file).iter_sections():
            if only and section.name not in only:
                continue
            flags, is_stored = section["sh_flags"], section["sh_type"] != "SHT_NOBITS"
            # Thread-local zeroes are listed twice: as themselves, and as the space that they take.
            if flags & SH_FLAGS.SHF_ALLOC and (is_stored or not flags & SH_FLAGS.SHF_TLS):
                flash_bytes += section["sh_size"] * is_stored
                ram_bytes += section["sh_size"] * bool(flags & SH_FLAGS.SHF_WRITE)
    return flash_bytes, ram_bytes
