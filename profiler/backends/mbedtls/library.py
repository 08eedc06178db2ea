"""A compiled mbedTLS: its archives in the cache, and the configuration that they have."""

import re
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tlscost.errors import InputError
from tlscost.metrics import PEERS
from tlscost.profiler import processes
from tlscost.profiler.backends.mbedtls import archives
from tlscost.profiler.backends.mbedtls.configuration import notes, p256m
from tlscost.profiler.backends.mbedtls.configuration.header import Macros, write_header
from tlscost.profiler.backends.mbedtls.configuration.limits import read_limits
from tlscost.profiler.backends.mbedtls.configuration.presets import PRESETS, Preset
from tlscost.profiler.backends.mbedtls.configuration.settle import MACRO_OF_PEER, Settled, settle
from tlscost.profiler.backends.mbedtls.source import P256M, Source
from tlscost.profiler.build import cache
from tlscost.profiler.build.failure import cause_of
from tlscost.profiler.build.objects import Compiler
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import NATIVE, Toolchain
from tlscost.profiler.progress import Progress

CONFIG_HEADER = "tlscost_config.h"


@dataclass(frozen=True)
class Library:
    source: Source
    preset: Preset
    toolchain: Toolchain
    settled: Settled
    folder: Path
    stand_in: "Library | None" = None  # for the peer that this configuration lacks

    @property
    def missing_peer(self) -> str | None:
        missing = [peer for peer in PEERS if peer not in self.settled.peers]
        return missing[0] if len(missing) == 1 else None

    def of(self, peer: str) -> "Library":
        return self.stand_in if self.stand_in and peer == self.missing_peer else self

    @property
    def is_dedicated(self) -> bool:
        """Whether it is a user's configuration for one peer and one suite, as `tune` writes."""
        suites = self.settled.macros.get("MBEDTLS_SSL_CIPHERSUITES", ",")
        return bool(self.preset.config and self.missing_peer) and "," not in suites

    @property
    def key(self) -> str:
        """Names the code of both peers."""
        return "+".join(dict.fromkeys(self.of(peer).folder.name for peer in PEERS))

    @property
    def flags(self) -> list[str]:
        return [self.preset.optimisation, *self.toolchain.flags]

    def harness_flags(self, peer: str) -> list[str]:
        """What the harness must know beyond mbedTLS's headers, for the code of that peer."""
        other = self.of(next(each for each in PEERS if each != peer))
        return [
            *["-DTLSCOST_MANY_STEPS"] * ("MBEDTLS_ECP_RESTARTABLE" in self.configuration),
            # A configuration that no test has seen may leave some of the harness unused.
            *["-Wno-unused", "-Wno-unused-parameter"] * self.preset.is_customised,
            f"-DTLSCOST_MOST_BYTES_SENT={other.buffer_bytes('IN')}",
        ]

    def include_flags(self, option: str) -> list[str]:
        """`option` is -I, or -isystem to silence warnings from mbedTLS's headers."""
        folders = [self.folder, self.source.folder / "include", self.source.folder / "library"]
        driver = [self.source.folder / P256M, self.source.folder / P256M / "p256-m"]
        folders += driver * (p256m.DRIVER in self.settled.macros)
        flags = [flag for path in folders for flag in (option, str(path))]
        return [*flags, f'-DMBEDTLS_CONFIG_FILE="{CONFIG_HEADER}"']

    @cached_property
    def configuration(self) -> Macros:
        """The MBEDTLS_ macros in effect, and PSA's where those choose the algorithms."""
        # From version.h, since the other headers would add all their constants.
        macros = _macros(self, "version.h")
        kept = ("MBEDTLS_", "PSA_WANT_") if "MBEDTLS_PSA_CRYPTO_CONFIG" in macros else "MBEDTLS_"
        return {n: v for n, v in macros.items() if n.startswith(kept) and "CONFIG_FILE" not in n}

    @cached_property
    def limits(self) -> dict[str, int]:
        return read_limits(_compiler(self))

    def buffer_bytes(self, direction: str) -> int:
        """The most that a record may hold. `direction` is IN or OUT; 2.7 has one size for both."""
        names = (f"MBEDTLS_SSL_{each}_CONTENT_LEN" for each in (direction, "MAX"))
        return next(self.limits[name] for name in names if name in self.limits)

    @property
    def changed_for_target(self) -> list[str]:
        """The macros that would be otherwise on the host."""
        as_on_host = replace(self.toolchain, is_bare=False, undefined=(), left_out=())
        header = write_header(settle(self.source, self.preset, as_on_host).macros, self.source)
        with tempfile.TemporaryDirectory() as name:
            (Path(name) / CONFIG_HEADER).write_text(header)
            on_host = replace(self, folder=Path(name)).configuration
        return sorted({name for name, _ in on_host.items() ^ self.configuration.items()})

    @cached_property
    def not_as_asked(self) -> dict[str, str | None]:
        """What became of each macro that the build has otherwise than the user's flags say."""
        asked = {**dict.fromkeys(self.preset.undefines), **dict(self.preset.defines)}
        found = _macros(self, "ssl.h") if asked else {}
        return {name: found.get(name) for name, value in asked.items() if found.get(name) != value}

    def archive(self, *, probed: bool) -> Path:
        return self.folder / archives.archive_name(probed=probed)

    def describe(self, architecture: str, harness_sha256: str) -> dict[str, object]:
        """The build's part of a manifest."""
        config, other = self.preset.config, self.stand_in
        where_there_are_any = {
            "config": config and config.name,
            "defines": dict(self.preset.defines),
            "undefines": list(self.preset.undefines),
            "not_as_asked": self.not_as_asked,
            "overridden": self.settled.overridden,
            "not_reproduced": self.settled.not_reproduced,
            "stand_in": other
            and {
                "peer": self.missing_peer,
                "flags": other.flags,
                "configuration_sha256": cache.digest(repr(other.configuration)),
            },
        }
        return {
            "preset": self.preset.name,
            "architecture": architecture,
            "compiler": self.toolchain.version,
            "flags": self.flags,
            "c_library": self.toolchain.c_library,
            "harness_sha256": harness_sha256,
            "configuration": self.configuration,
            "limits": self.limits,
            **{name: value for name, value in where_there_are_any.items() if value},
        }


def build_library(
    source: Source,
    preset: Preset,
    jobs: int,
    progress: Progress,
    toolchain: Toolchain = NATIVE,
    *,
    client_only: bool = False,
) -> Library:
    """With a stand-in for a peer that it lacks. It notes all that is not as the user asked."""
    library = _build(source, preset, jobs, progress, toolchain)
    if client_only and library.missing_peer == "client":
        raise InputError(
            "this configuration has no client to connect with. "
            f"Add one with --define {MACRO_OF_PEER['client']}."
        )
    has_extension = "MBEDTLS_SSL_MAX_FRAGMENT_LENGTH" in library.configuration
    for note in (
        *notes.departures(library.settled, library.not_as_asked),
        *notes.small_buffer(
            library.buffer_bytes("IN"), has_extension=has_extension, is_obliged=not client_only
        ),
    ):
        progress.note(note)
    if (missing := library.missing_peer) is None or client_only:
        return library
    progress.note(notes.stand_in(missing, *library.settled.peers))
    # Even the tree's own configuration may lack that peer.
    default = replace(PRESETS[preset.name], defines=((MACRO_OF_PEER[missing], ""),))
    return replace(library, stand_in=_build(source, default, jobs, progress, toolchain))


def build_alone(
    source: Source, preset: Preset, jobs: int, progress: Progress, toolchain: Toolchain
) -> Library:
    """For work that needs no peer."""
    library = _build(source, preset, jobs, progress, toolchain)
    for note in notes.departures(library.settled, library.not_as_asked):
        progress.note(note)
    return library


def with_both_peers(request: BuildRequest, library: Library, progress: Progress) -> BuildRequest:
    """For the record phase, which takes sending from one peer and receiving from the other."""
    progress.note("Both ways of a record need this configuration, so it is built with both peers.")
    added = tuple((MACRO_OF_PEER[peer], "") for peer in PEERS if peer == library.missing_peer)
    if library.missing_peer == "server" and "MBEDTLS_SSL_PROTO_DTLS" in library.configuration:
        added += (("MBEDTLS_SSL_COOKIE_C", ""),)
    return replace(request, defines=request.defines + added)


def refusal(what: str, preset: Preset, cause: str) -> InputError:
    """`what` could not be built."""
    if preset.config:
        advice = f"Correct that in {preset.config.path}, or with --define and --undefine."
    elif preset.is_customised:
        advice = "Correct that with --define and --undefine."
    else:
        advice = "`tlscost doctor` checks the tools; else check the tree passed to --library."
    return InputError(f"{what} does not build: {cause}. {advice}")


def _build(
    source: Source, preset: Preset, jobs: int, progress: Progress, toolchain: Toolchain
) -> Library:
    what = f"mbedTLS {source.version}"
    try:
        settled = settle(source, preset, toolchain)
    except processes.ToolError as error:
        raise refusal(what, preset, cause_of(error)) from error
    header = write_header(settled.macros, source)
    recipe = [source.sha256, *toolchain.identity, header, preset.optimisation]
    recipe += [*toolchain.flags, *archives.recipe()]
    recipe += [source.p256m_sha256] * (p256m.DRIVER in settled.macros)
    name = f"{source.version}-{preset.name}-{cache.digest(*recipe)[:16]}"
    library = Library(source, preset, toolchain, settled, cache.cache_root() / "libraries" / name)
    where = f", for {toolchain.target}" * (toolchain != NATIVE)
    whose = f", from {preset.config.name}" if preset.config else ""

    def make(folder: Path) -> None:
        progress.note(f"Building {what} at {preset.optimisation}{where}{whose}.")
        (folder / CONFIG_HEADER).write_text(header)
        compiler = Compiler(toolchain, _compiler(replace(library, folder=folder))[1:], folder)
        try:
            files = archives.source_files(source, settled.macros)
            archives.make_archives(folder, files, compiler, jobs)
        except processes.ToolError as error:
            raise refusal(what, preset, cause_of(error, settled.macros)) from error

    cache.produce(library.folder, make)
    return library


def _compiler(library: Library) -> list[str]:
    return [library.toolchain.compiler, "-w", *library.flags, *library.include_flags("-I")]


def _macros(library: Library, header_name: str) -> Macros:
    header = library.source.folder / "include/mbedtls" / header_name
    listing = processes.run([*_compiler(library), "-E", "-dM", header])
    return dict(sorted(re.findall(r"^#define ((?:MBEDTLS|PSA)_\w+) (.*)$", listing, re.MULTILINE)))
