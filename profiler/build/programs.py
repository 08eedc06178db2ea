"""Builds the client and the server: the harness, its host port and a compiled TLS library."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tlscost.metrics import PEERS
from tlscost.profiler import processes
from tlscost.profiler.backends.interface import Library
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build import cache
from tlscost.profiler.build.failure import cause_of
from tlscost.profiler.build.harness_files import HARNESS
from tlscost.profiler.build.objects import Unit
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import NATIVE, STRICT_FLAGS
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.result_lines import parse_lines
from tlscost.targets import HOST

HARNESS_FLAGS = (*STRICT_FLAGS, "-D_GNU_SOURCE", *NATIVE.flags)


@dataclass(frozen=True)
class Programs:
    library: Library
    timed: bool  # with probes and PAPI, or else as callgrind counts them
    folder: Path

    def path(self, peer: str) -> Path:
        return self.folder / (f"{peer}-papi" if self.timed else peer)

    @cached_property
    def suite_ids(self) -> frozenset[int]:
        """Those that both peers have."""
        return frozenset(self.preferred_suites("client")).intersection(
            self.preferred_suites("server")
        )

    def preferred_suites(self, peer: str) -> list[int]:
        lines = parse_lines(processes.run([self.path(peer), "--list"]).splitlines())
        return [int(line["id"]) for line in lines.all("suite")]

    def functions(self, peer: str) -> list[tuple[int, str]]:
        """The address and name of every function in a program."""
        rows = [line.split() for line in processes.run(["nm", self.path(peer)]).splitlines()]
        return [(int(row[0], 16), row[2]) for row in rows if len(row) == 3 and row[1] in "tT"]


def prepare_programs(
    request: BuildRequest, jobs: int, progress: Progress, *, client_only: bool = False
) -> Programs:
    """All the way from a `--library` to the client and server that callgrind counts."""
    backend = backend_named(request.library_name)
    compiled = backend.build(request, HOST, jobs, progress, client_only=client_only)
    return build_programs(compiled, timed=False, jobs=jobs)


def build_programs(
    library: Library, *, timed: bool, jobs: int, extra_flags: tuple[str, ...] = ()
) -> Programs:
    flags = [*HARNESS_FLAGS, *extra_flags]
    recipe = Path(__file__).read_bytes()
    of_library = [flag for peer in PEERS for flag in library.harness_flags(peer)]
    key = cache.digest(
        library.key, library.harness.host_sha256(), recipe, str(timed), *flags, *of_library
    )

    def make(folder: Path) -> None:
        try:
            for peers in [(peer,) for peer in PEERS] if library.default_peer else [PEERS]:
                _compile_and_link(Programs(library, timed, folder), peers, flags, jobs)
        except processes.ToolError as error:
            raise library.refusal(f"the harness, with {library},", cause_of(error)) from error

    name = f"{library.folder.name}-{key[:16]}"
    return Programs(library, timed, cache.produce(cache.cache_root() / "programs" / name, make))


def _compile_and_link(
    programs: Programs, peers: Sequence[str], flags: list[str], jobs: int
) -> None:
    """The peers share a library."""
    library = programs.library.of(peers[0])
    files = library.harness.host(timed=programs.timed)
    base = [
        NATIVE.compiler,
        *flags,
        *programs.library.harness_flags(peers[0]),
        *library.include_flags("-isystem"),
        "-iquote",
        str(HARNESS),
    ]
    objects = library.compile(base[1:], map(Unit, files), jobs)
    archive = str(library.archive(probed=programs.timed))
    wraps = [f"-Wl,--wrap={name}" for name in backend_named(library.name).memoised_functions]
    # Without `-z now`, the first call of each libc function would pay for looking it up.
    link = [archive, *library.link_flags, "-no-pie", "-Wl,-z,now"]
    link += ["-lpapi"] if programs.timed else wraps
    processes.run_all(
        (
            [*base, cache.BUNDLED / peer / "main.c", *objects, *link, "-o", programs.path(peer)]
            for peer in peers
        ),
        jobs,
        programs.folder,
    )
