"""Compiles mbedTLS, unpatched: once as it ships, and some of its files again with probes."""

from collections.abc import Sequence
from pathlib import Path

from tlscost.profiler import probe_flags as probes
from tlscost.profiler import processes


def archive_name(*, probed: bool) -> str:
    return "probed.a" if probed else "plain.a"


def recipe() -> list[str]:
    """All that the archives depend on, beside the arguments of `make_archives`."""
    files = (__file__, probes.__file__)
    return [*probes.OPERATION_OF, *(Path(file).read_text("utf-8") for file in files)]


def make_archives(
    folder: Path, tree: Path, compiler: Sequence[str], archiver: str, jobs: int
) -> None:
    commands = []
    objects: dict[bool, list[str]] = {False: [], True: []}
    for file in sorted((tree / "library").glob("*.c")):
        text = file.read_text(errors="replace")
        # Only the file itself then has no slash in its path, so probes can leave out headers.
        (folder / file.name).symlink_to(file)
        command = [*compiler, *_visibility_flags(text), "-c", file.name, "-o"]
        probe_flags = probes.probe_flags(text, "/")
        objects[False].append(f"{file.stem}.o")
        objects[True].append(f"{file.stem}.probed.o" if probe_flags else f"{file.stem}.o")
        commands.append((len(text), [*command, objects[False][-1]]))
        if probe_flags:
            commands.append((len(text), [*command, objects[True][-1], *probe_flags]))
    processes.run_all((command for _, command in sorted(commands, reverse=True)), jobs, folder)
    for probed, names in objects.items():
        processes.run([archiver, "rcsD", archive_name(probed=probed), *names], cwd=folder)
    for file in folder.glob("*.[co]"):
        file.unlink()


def _visibility_flags(text: str) -> list[str]:
    """2.7 protects records in static functions, which gcc would fold out of the call graph."""
    hidden = probes.defines(text, "ssl_encrypt_buf", "static int")
    return ["-fno-inline-functions-called-once"] if hidden else []
