"""Links one peer for one kind of connection, and reads the size of the program."""

import tempfile
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from tlscost.metrics import PEERS
from tlscost.profiler import processes
from tlscost.profiler.backends.interface import Backend, LeastBuild, Library
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build import cache
from tlscost.profiler.build.firmware import emulated_link_flags
from tlscost.profiler.build.harness_files import HARNESS
from tlscost.profiler.build.objects import Unit, distinct
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.store.folder import Log
from tlscost.store.footprints import Footprint, FootprintKey

Sizes = tuple[int, int]  # flash and static RAM


def link_footprints(
    library: Library,
    scenarios: Iterable[Scenario],
    log: Log[Footprint],
    jobs: int,
    progress: Progress,
    *,
    whole: bool = False,
) -> list[Footprint]:
    """Links what the log lacks for these test cases, and returns all that they need.

    With `whole`, or if the build is for one suite anyway, it is linked as it was counted.
    """
    whole, backend = whole or library.is_dedicated, backend_named(library.name)
    programs: dict[FootprintKey, Scenario] = {}
    for each in scenarios:
        as_counted = [FootprintKey.of(each.cell, peer) for peer in library.peers]
        programs |= dict.fromkeys(as_counted if whole else needed_by(each, backend), each)
    pending = [key for key in programs if key not in log.entries or log.entries[key].status != "ok"]
    linkers = {peer: Linker(library.of(peer)) for peer in PEERS}
    progress.begin("Linking footprints", len(pending), len(pending))

    def link(key: FootprintKey) -> Footprint:
        linker = linkers[key.peer]
        return linker.whole(key) if whole else linker.footprint(key, programs[key])

    with processes.in_parallel(link, pending, jobs) as results:
        for _, footprint in results:
            log.append([footprint])
            progress.advance(1, 1)
    return [log.entries[key] for key in programs]


def needed_by(scenario: Scenario, backend: Backend[Any]) -> list[FootprintKey]:
    keys: list[FootprintKey] = []
    for peer in PEERS:
        key = FootprintKey.of(scenario.cell, peer)
        # A sum would count twice a hash that both the cipher and the certificates use.
        is_shared = backend.cipher_shares_code(key, scenario)
        keys += [key, key.usual] if key == key.usual or is_shared else key.terms
    return keys


class Linker:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._application = library.harness.footprint()
        self._flags = ["-w", *library.flags]
        recipe = cache.digest(library.harness.device_sha256(), Path(__file__).read_bytes())
        self._folder = cache.cache_root() / "footprints" / f"{library.folder.name}-{recipe[:8]}"

    def footprint(self, key: FootprintKey, scenario: Scenario) -> Footprint:
        least = backend_named(self._library.name).least_for_connection(self._library, key, scenario)
        try:
            return Footprint(*key, "ok", "", *self.sizes(least, key))
        except processes.ToolError as error:
            if self._library.is_users:
                # The user's own configuration built, and only tlscost's reduction of it did not.
                reason = f"this configuration does not reduce to that alone: {error.cause}"
                return Footprint(*key, "unsupported", reason)
            return Footprint(*key, "failed", f"it does not build: {error.cause}")

    def whole(self, key: FootprintKey) -> Footprint:
        """From the very objects that were counted, but for their probes."""
        try:
            application = self._objects(self._library, self._application, key)
            sizes = self._link([*application, self._library.archive(probed=False)])
            return Footprint(*key, "ok", "", *self._beyond_empty(sizes))
        except processes.ToolError as error:
            return Footprint(*key, "failed", f"it does not link: {error.cause}")

    def sizes(self, least: LeastBuild, key: FootprintKey) -> Sizes:
        """Beyond those of a program that does nothing."""

        def link() -> Sizes:
            objects = self._objects(least.library, [*self._application, *least.files], key)
            return self._beyond_empty(self._link(distinct(objects)))

        name = cache.digest(least.library.folder.name, *_unused_by_application(key))[:16]
        return cached_sizes(self._folder / f"link-{name}", link)

    def _beyond_empty(self, sizes: Sizes) -> Sizes:
        return sizes[0] - self._empty_program[0], sizes[1] - self._empty_program[1]

    @cached_property
    def _empty_program(self) -> Sizes:
        with tempfile.TemporaryDirectory() as name:
            (source := Path(name) / "empty.c").write_text("int main(void) { return 0; }\n")
            return self._link([source])

    def _objects(self, library: Library, files: Iterable[Path], key: FootprintKey) -> list[Path]:
        flags = [*self._flags, *library.include_flags("-I"), *_unused_by_application(key)]
        return library.compile([*flags, "-iquote", str(HARNESS)], map(Unit, files), 1)

    def _link(self, inputs: list[Path]) -> Sizes:
        with tempfile.TemporaryDirectory() as name:
            program = Path(name) / "program.elf"
            # Start-up code that shares nothing with the library, so none of that is subtracted.
            flags = emulated_link_flags(self._library.toolchain.target, "minimal")
            processes.run(
                [self._library.toolchain.compiler, *self._flags, *inputs, *flags, "-o", program]
            )
            return read_sizes(program)


def _unused_by_application(program: FootprintKey) -> list[str]:
    """The flags that take out of the harness what such an application would not have."""
    flags = ["-DTLSCOST_WITHOUT_CHAIN_COSTS"]
    if program.client_auth == "no":
        flags.append("-DTLSCOST_WITHOUT_CLIENT_AUTH")
    if program.resume == "none":
        flags.append("-DTLSCOST_WITHOUT_RESUMPTION")
    return flags


def cached_sizes(folder: Path, link: Callable[[], Sizes]) -> Sizes:
    def make(draft: Path) -> None:
        (draft / "sizes.json").write_bytes(msgspec.json.encode(link()))

    return msgspec.json.decode(
        (cache.produce(folder, make) / "sizes.json").read_bytes(), type=Sizes
    )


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
                if is_stored:
                    flash_bytes += section["sh_size"]
                if flags & SH_FLAGS.SHF_WRITE:
                    ram_bytes += section["sh_size"]
    return flash_bytes, ram_bytes
