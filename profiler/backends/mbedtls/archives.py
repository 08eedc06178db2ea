"""Compiles mbedTLS, unpatched: once as it ships, and some of its files again with probes."""

from functools import cache as remembered
from pathlib import Path

from tlscost.profiler import processes
from tlscost.profiler.backends.mbedtls import probes
from tlscost.profiler.backends.mbedtls.configuration import p256m
from tlscost.profiler.backends.mbedtls.configuration.header import Macros
from tlscost.profiler.backends.mbedtls.source import P256M, Source
from tlscost.profiler.build.objects import Compiler, Unit


def archive_name(*, probed: bool) -> str:
    return "probed.a" if probed else "plain.a"


def recipe() -> list[str]:
    """All that the archives depend on, beside the arguments of `make_archives`."""
    files = (__file__, probes.__file__)
    return [*probes.OPERATION_OF, *(Path(file).read_text("utf-8") for file in files)]


def source_files(source: Source, macros: Macros) -> list[Path]:
    files = sorted((source.folder / "library").glob("*.c"))
    return files + sorted((source.folder / P256M).rglob("*.c")) * (p256m.DRIVER in macros)


def make_archives(folder: Path, files: list[Path], compiler: Compiler, jobs: int) -> None:
    pairs = [_units(file) for file in files]
    units = list(dict.fromkeys(unit for pair in pairs for unit in pair))
    objects = dict(zip(units, compiler.compile(units, jobs), strict=True))
    for probed in (False, True):
        members = {f"{pair[0].file.stem}.o": objects[pair[probed]] for pair in pairs}
        for name, path in members.items():
            (folder / name).symlink_to(path)
        archiver = f"{compiler.toolchain.prefix}ar"
        processes.run([archiver, "rcsD", archive_name(probed=probed), *members], cwd=folder)
        for name in members:
            (folder / name).unlink()


@remembered
def _units(file: Path) -> tuple[Unit, Unit]:
    """The file as it ships, and with its probes, if it has any."""
    text = file.read_text(errors="replace")
    flags = tuple(_visibility_flags(text))
    # Only the file itself has no slash in its path, so probes can leave out headers.
    probed = (*flags, *probes.probe_flags(text, "/"))
    return Unit(file, flags, is_bare_name=True), Unit(file, probed, is_bare_name=True)


def _visibility_flags(text: str) -> list[str]:
    """2.7 protects records in static functions, which gcc would fold out of the call graph."""
    hidden = probes.defines(text, "ssl_encrypt_buf", "static int")
    return ["-fno-inline-functions-called-once"] if hidden else []
