"""Builds the client and the server: the harness, its host port and a compiled mbedTLS."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tlscost.metrics import PEERS
from tlscost.profiler import processes
from tlscost.profiler.backends.mbedtls.configuration.presets import choose_preset
from tlscost.profiler.backends.mbedtls.library import Library, build_library, refusal
from tlscost.profiler.backends.mbedtls.source import get_source
from tlscost.profiler.build import cache, harness_files, requirements
from tlscost.profiler.build.failure import cause_of
from tlscost.profiler.build.objects import Compiler, Unit
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import NATIVE
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.result_lines import parse_lines

STRICT_FLAGS = ("-std=c99", "-O2", "-Wall", "-Wextra", "-Wshadow", "-Werror")
HARNESS_FLAGS = (*STRICT_FLAGS, "-D_GNU_SOURCE", *NATIVE.flags)

_WRAPPED = (
    "mpi_exp_mod",
    "mpi_inv_mod",
    "ecp_mul",
    "ecp_mul_restartable",
    "ecp_muladd",
    "ecp_muladd_restartable",
)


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
        listings = (processes.run([self.path(peer), "--list"]).splitlines() for peer in PEERS)
        client, server = ({int(s["id"]) for s in parse_lines(x).all("suite")} for x in listings)
        return frozenset(client & server)

    def functions(self, peer: str) -> list[tuple[int, str]]:
        """The address and name of every function in a program."""
        rows = [line.split() for line in processes.run(["nm", self.path(peer)]).splitlines()]
        return [(int(row[0], 16), row[2]) for row in rows if len(row) == 3 and row[1] in "tT"]


def harness_sha256() -> str:
    return harness_files.host_sha256()


def prepare_programs(
    request: BuildRequest, jobs: int, progress: Progress, *, client_only: bool = False
) -> Programs:
    """All the way from a `--library` to the client and server that callgrind counts."""
    requirements.require("build")
    compiled = build_library(
        get_source(request.library, progress),
        choose_preset(request),
        jobs,
        progress,
        client_only=client_only,
    )
    return build_programs(compiled, timed=False, jobs=jobs)


def build_programs(
    library: Library, *, timed: bool, jobs: int, extra_flags: tuple[str, ...] = ()
) -> Programs:
    flags = [*HARNESS_FLAGS, *extra_flags]
    recipe = Path(__file__).read_bytes()
    of_library = [flag for peer in PEERS for flag in library.harness_flags(peer)]
    key = cache.digest(library.key, harness_sha256(), recipe, str(timed), *flags, *of_library)

    def make(folder: Path) -> None:
        try:
            for peers in [(peer,) for peer in PEERS] if library.stand_in else [PEERS]:
                _compile_and_link(Programs(library, timed, folder), peers, flags, jobs)
        except processes.ToolError as error:
            what = f"the harness, with mbedTLS {library.source.version},"
            raise refusal(what, library.preset, cause_of(error)) from error

    name = f"{library.source.version}-{library.preset.name}-{key[:16]}"
    return Programs(library, timed, cache.produce(cache.cache_root() / "programs" / name, make))


def _compile_and_link(
    programs: Programs, peers: Sequence[str], flags: list[str], jobs: int
) -> None:
    """The peers share a library."""
    library = programs.library.of(peers[0])
    files = harness_files.host(timed=programs.timed)
    base = [
        NATIVE.compiler,
        *flags,
        *programs.library.harness_flags(peers[0]),
        *library.include_flags("-isystem"),
        "-iquote",
        str(harness_files.HARNESS),
    ]
    objects = Compiler(NATIVE, base[1:], library.folder).compile(map(Unit, files), jobs)
    archive = str(library.archive(probed=programs.timed))
    wraps = [f"-Wl,--wrap=mbedtls_{name}" for name in _WRAPPED]
    # Without `-z now`, the first call of each libc function would pay for looking it up.
    link = [archive, "-no-pie", "-Wl,-z,now", *(["-lpapi"] if programs.timed else wraps)]
    processes.run_all(
        (
            [*base, cache.BUNDLED / peer / "main.c", *objects, *link, "-o", programs.path(peer)]
            for peer in peers
        ),
        jobs,
        programs.folder,
    )
