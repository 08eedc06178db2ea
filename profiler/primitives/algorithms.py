"""Compiles algorithms that are not mbedTLS's, for the target and at the library's optimisation."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler import processes
from tlscost.profiler.backends.mbedtls.library import Library
from tlscost.profiler.build import cache
from tlscost.store.primitives import OPERATION_NAME
from tlscost.tls.outside_catalogue import OWN, SHIPPED

HARNESS = cache.BUNDLED / "harness"
PRIMITIVES = HARNESS / "primitives"
# So that a link keeps only what is called. Firmware has no tables for unwinding either.
SEPARABLE = ("-ffunction-sections", "-fdata-sections", "-fno-asynchronous-unwind-tables")

_METERED = ("malloc", "calloc", "free")
_UNMETERED = re.compile(r" U (realloc|aligned_alloc|posix_memalign|memalign|strn?dup)$", re.M)


@dataclass(frozen=True)
class Algorithms:
    """C files that define operations through algorithm.h, and those that they call."""

    files: tuple[Path, ...]
    family: str
    include_folders: tuple[Path, ...] = ()
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Compiled:
    family: str
    objects: tuple[Path, ...]
    names: tuple[str, ...]  # of its operations
    sha256: str  # of the objects


def compile_algorithms(library: Library, algorithms: Algorithms) -> Compiled:
    """Compiles anew each time, since nothing else can tell whether a header has changed."""
    tools = library.toolchain.prefix
    folders = (*algorithms.include_folders, PRIMITIVES)
    command = [
        *(library.toolchain.compiler, *library.flags, *SEPARABLE, *algorithms.flags),
        *(f"-I{folder.absolute()}" for folder in folders),
        *library.include_flags("-isystem"),
    ]
    renames = [f"--redefine-sym={name}=tlscost_{name}" for name in _METERED]
    if len(algorithms.files) == 1:
        # So that its functions may have the names of another algorithm's.
        renames += ["--wildcard", "--keep-global-symbol=tlscost_*"]
    contents, symbols = [], ""
    with tempfile.TemporaryDirectory() as name:
        code = Path(name) / "code.o"
        for file in algorithms.files:
            try:
                processes.run([*command, "-c", file.absolute(), "-o", code])
            except processes.ToolError as error:
                raise InputError(
                    f"{file} does not compile for {library.toolchain.target}: {error.cause}"
                ) from error
            processes.run([f"{tools}objcopy", *renames, code])
            listing = processes.run([f"{tools}nm", code])
            if unmetered := _UNMETERED.search(listing):
                raise InputError(
                    f"{file} calls {unmetered[1]}, which the heap's meter cannot follow. "
                    "Use malloc, calloc and free."
                )
            contents.append(code.read_bytes())
            symbols += listing
    names = re.findall(r" [DRG] tlscost_operation_(\S+)$", symbols, re.MULTILINE)
    if not names:
        raise InputError(
            f"{algorithms.files[0]} defines no operation. Include algorithm.h, and add a "
            f"TLSCOST_OPERATION as {PRIMITIVES / 'algorithm.h'} shows."
        )
    if algorithms.family == OWN and (taken := sorted(SHIPPED.keys() & set(names))):
        raise InputError(f"there are two operations named {taken[0]}. Rename yours.")
    if wrong := next((each for each in names if not OPERATION_NAME.fullmatch(each)), None):
        raise InputError(
            f"'{wrong[:60]}' cannot name an operation. Use up to 48 small letters, digits and "
            "underscores, with a letter first."
        )

    def keep(folder: Path) -> None:
        for number, content in enumerate(contents):
            (folder / f"{number}.o").write_bytes(content)

    sha256 = cache.digest(*contents)
    folder = cache.produce(cache.cache_root() / "objects" / f"algorithms-{sha256[:24]}", keep)
    objects = tuple(folder / f"{number}.o" for number in range(len(contents)))
    return Compiled(algorithms.family, objects, tuple(names), sha256)
