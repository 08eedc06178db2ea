"""All that the profiler asks of a TLS library. `harness/tls.h` is the same for the C."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, TypeVar

from tlscost.errors import InputError
from tlscost.metrics import PEERS
from tlscost.profiler import processes
from tlscost.profiler.build.harness_files import HarnessFiles
from tlscost.profiler.build.objects import Compiler, Unit
from tlscost.profiler.build.project import Project
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import Toolchain
from tlscost.profiler.progress import Progress
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.profiler.tuning.options import Tuner
from tlscost.store.cell import Cell
from tlscost.store.conditions import RecordOptions
from tlscost.store.footprints import FootprintKey
from tlscost.store.manifest import Build, Manifest, Release
from tlscost.targets import Target
from tlscost.tls.libraries import LIBRARY_TITLES
from tlscost.tls.primitives import Operation

Built = TypeVar("Built", bound="Library")


@dataclass(frozen=True, kw_only=True)
class Library(ABC):
    """One configuration of a TLS library, compiled for one target."""

    name: ClassVar[str]  # its `library_name`
    harness: ClassVar[HarnessFiles]
    config_macro: ClassVar[str]  # names its configuration header
    first_header: ClassVar[str]  # derives more options from those, in the releases that have it
    is_installed: ClassVar[bool] = False  # compiled by someone else, and so without probes

    release: Release
    toolchain: Toolchain
    optimisation: str
    peers: tuple[str, ...]  # those that the configuration has
    folder: Path  # in the cache, with its configuration header and its archives
    default_peer: Library | None = None  # built for the peer that this configuration lacks

    def __str__(self) -> str:
        return f"{LIBRARY_TITLES[self.name]} {self.release.version}"

    @property
    def missing_peer(self) -> str | None:
        missing = [peer for peer in PEERS if peer not in self.peers]
        return missing[0] if len(missing) == 1 else None

    def of(self, peer: str) -> Library:
        return self.default_peer if self.default_peer and peer == self.missing_peer else self

    @property
    def key(self) -> str:
        """Names the code of both peers."""
        return "+".join(dict.fromkeys(self.of(peer).folder.name for peer in PEERS))

    @property
    def flags(self) -> list[str]:
        return [self.optimisation, *self.toolchain.flags]

    def archive(self, *, probed: bool) -> Path:
        """As it ships, or with probes in the functions of its operations."""
        return self.folder / ("probed.a" if probed else "plain.a")

    def write_archive(self, members: Iterable[tuple[Path, Path]], *, probed: bool) -> None:
        """Of source files and their objects. A link's map tells members apart by their names."""
        named = {f"{source.stem}.o": compiled for source, compiled in members}
        for name, compiled in named.items():
            (self.folder / name).symlink_to(compiled)
        # Told the format, ar does not load the compilers' plugins to find it out.
        command = [f"{self.toolchain.prefix}ar", "rcsD", "--target=default"]
        processes.run([*command, self.archive(probed=probed), *named], cwd=self.folder)
        for name in named:
            (self.folder / name).unlink()

    @property
    def link_flags(self) -> list[str]:
        """What the host's programs need after the archive."""
        return []

    def compile(self, flags: Sequence[str], units: Iterable[Unit], jobs: int) -> list[Path]:
        """Objects of files that read this configuration. `flags` must hold `include_flags`."""
        compiler = Compiler(
            self.toolchain, flags, self.folder, self.config_macro, self.first_header
        )
        return compiler.compile(units, jobs)

    @property
    @abstractmethod
    def is_dedicated(self) -> bool:
        """Whether it is a user's configuration for one peer and one suite, as `tune` writes."""

    @property
    @abstractmethod
    def is_users(self) -> bool:
        """Whether its configuration is from the user's own file."""

    @abstractmethod
    def include_flags(self, option: str) -> list[str]:
        """`option` is -I, or -isystem to silence warnings from the library's headers."""

    @abstractmethod
    def harness_flags(self, peer: str) -> list[str]:
        """What the harness must know beyond the library's headers, for the code of that peer."""

    @abstractmethod
    def peer_flag(self, peer: str, *, is_wanted: bool) -> str:
        """The flag and macro that give a configuration this peer, or take it out."""

    @abstractmethod
    def describe(self) -> Build:
        """The library's part of a manifest."""

    @abstractmethod
    def refusal(self, what: str, cause: str) -> InputError:
        """`what` could not be built with this configuration."""


class LeastBuild(NamedTuple):
    """A library with all but one job configured away, for its size. `files` are yet to compile."""

    library: Library
    files: list[Path]
    linked: Sequence[str | Path] = ()  # beside those: objects that are ready, and linker's flags


class Tree(NamedTuple):
    """The library's source in a user's build."""

    folder: Path
    version: str
    upstream: str  # the `--library` of its series


class Backend(ABC, Generic[Built]):
    """One TLS library. Its methods take only the libraries that it has built itself."""

    name: ClassVar[str]
    harness: ClassVar[HarnessFiles]
    main_file: ClassVar[str]  # the one whose flags are taken from a user's build
    # The operation that each probed function belongs to.
    operation_of: ClassVar[Mapping[str, str]]
    # The functions that the linker wraps on the host, so that their calls can be memoised.
    memoised_functions: ClassVar[Sequence[str]]
    # The probed functions that are static, and whose address a device must still look up.
    static_functions: ClassVar[Sequence[str]]
    # The names that `tune --options` takes, each under every spelling that it has.
    tunable_options: ClassVar[Mapping[str, str]]
    why_not_tuned: ClassVar[str] = ""  # if there are none
    # The options that a device's default build has off, and the library's own default on.
    left_out_for_room: ClassVar[Sequence[str]] = ()

    @abstractmethod
    def library_for(self, request: BuildRequest) -> tuple[str, str]:
        """The `--library` that its configuration is for, and a remark if that is a guess."""

    @abstractmethod
    def tree_of(self, project: Project) -> Tree: ...

    @abstractmethod
    def with_needed_options(
        self, request: BuildRequest, target: Target, options: RecordOptions, groups: Sequence[str]
    ) -> BuildRequest:
        """Turns on what a run needs, where tlscost's own configuration leaves that off."""

    @abstractmethod
    def build(
        self,
        request: BuildRequest,
        target: Target,
        jobs: int,
        progress: Progress,
        *,
        client_only: bool = False,
    ) -> Built:
        """For handshakes, with a default peer if the configuration lacks one that is needed."""

    @abstractmethod
    def build_for_primitives(
        self, request: BuildRequest, target: Target, jobs: int, progress: Progress
    ) -> Built: ...

    @abstractmethod
    def server_needs(self, library: Built, scenario: Scenario) -> Mapping[str, str]:
        """The options that the test's server lacks in this build, and a client does without."""

    @abstractmethod
    def with_default_server(self, request: BuildRequest, library: Built) -> BuildRequest:
        """The request that gave `library`, for its client alone."""

    @abstractmethod
    def with_both_peers(
        self, request: BuildRequest, library: Built, scenarios: Iterable[Scenario]
    ) -> BuildRequest:
        """The request that gave `library`, with all that it lacks for both ends of these."""

    @abstractmethod
    def why_no_chain(self, library: Built, scenario: Scenario) -> str:
        """What this build lacks to check the user's certificates. Empty if nothing."""

    @abstractmethod
    def operation_objects(
        self, library: Built, only: Operation | None, jobs: int, flags: Sequence[str] = ()
    ) -> list[Path]:
        """The harness's code for the library's primitives: for all of them, or `only` one."""

    @abstractmethod
    def why_unsupported(self, cell: Cell, options: RecordOptions) -> str:
        """Why no build of this library runs a test case that TLS allows. Empty if one may."""

    @abstractmethod
    def why_no_suite(self, cell: Cell) -> str:
        """For a build that does not list the test case's suite."""

    @abstractmethod
    def why_no_operation(self, operation: Operation, version: str, library: Built | None) -> str:
        """For a program that does not list it. Without `library`, tlscost did not build that."""

    @abstractmethod
    def remote_cautions(self, library: Built) -> list[str]:
        """The checks that this build leaves out when it connects to a real server."""

    @abstractmethod
    def least_for_connection(
        self, library: Built, program: FootprintKey, scenario: Scenario
    ) -> LeastBuild: ...

    @abstractmethod
    def least_for_operation(self, library: Built, operation: Operation) -> LeastBuild: ...

    @abstractmethod
    def cipher_shares_code(self, program: FootprintKey, scenario: Scenario) -> bool:
        """Whether its cipher and its certificates use one module, such as a hash."""

    @abstractmethod
    def tuner(
        self, library: Built, scenario: Scenario, peer: str, others: Sequence[Scenario] = ()
    ) -> Tuner:
        """The build keeps what the `others` need, too."""

    @abstractmethod
    def same_build(self, board: Manifest) -> BuildRequest:
        """The emulated build that does the same work as a board's firmware."""

    @abstractmethod
    def board_differences(self, board: Manifest, emulated: Manifest) -> list[str]:
        """In words, what moves the counts that the board's build had and the emulated has not."""
