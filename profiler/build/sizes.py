"""The flash and static RAM that some code adds to a program that does nothing."""

import tempfile
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from tlscost.profiler import processes
from tlscost.profiler.backends.interface import Library
from tlscost.profiler.build import cache
from tlscost.profiler.build.firmware import emulated_link_flags

Sizes = tuple[int, int]  # flash and static RAM

_NOT_FOR_DYNAMIC_LINKING = (".text", ".rodata", ".data", ".bss")


class Linker:
    def __init__(self, library: Library, *recipe: str | bytes) -> None:
        """The sizes are cached under `recipe`, which is all that they depend on."""
        self.library = library
        own_text = Path(__file__).read_bytes()
        key = cache.digest(library.folder.name, own_text, *recipe)
        self._folder = cache.cache_root() / "footprints" / key[:16]
        of_flags = cache.digest(*library.toolchain.identity, *library.flags, *recipe, own_text)
        self._empty_folder = self._folder.with_name(f"empty-{of_flags[:16]}")

    def cached(self, name: str, link: Callable[[], Sizes]) -> Sizes:
        return _cached(self._folder / name, link)

    def added_by(self, inputs: Sequence[str | Path]) -> Sizes:
        """Raises ToolError."""
        (flash, ram), (empty_flash, empty_ram) = self._link(inputs), self._of_empty_program
        return flash - empty_flash, ram - empty_ram

    @cached_property
    def empty_main(self) -> Path:
        def make(folder: Path) -> None:
            (folder / "main.c").write_text("int main(void) { return 0; }\n")
            compiler = self.library.toolchain.compiler
            processes.run([compiler, *self.library.flags, "-c", "main.c"], cwd=folder)

        return cache.produce(self._empty_folder / "program", make) / "main.o"

    @cached_property
    def _of_empty_program(self) -> Sizes:
        return _cached(self._empty_folder / "sizes", lambda: self._link([self.empty_main]))

    def _link(self, inputs: Sequence[str | Path]) -> Sizes:
        toolchain = self.library.toolchain
        flags = ["-no-pie", "-Wl,--gc-sections"]
        if toolchain.is_bare:
            # Start-up code that shares nothing with the library, so none of that is subtracted.
            flags = emulated_link_flags(toolchain.target, "minimal")
        with tempfile.TemporaryDirectory() as name:
            program = Path(name) / "program.elf"
            processes.run([toolchain.compiler, *self.library.flags, *inputs, *flags, "-o", program])
            return read_sizes(program, () if toolchain.is_bare else _NOT_FOR_DYNAMIC_LINKING)


def _cached(folder: Path, link: Callable[[], Sizes]) -> Sizes:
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
