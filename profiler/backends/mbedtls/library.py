"""mbedTLS compiled, unpatched: its archives in the cache, and the configuration that they have."""

import platform
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache as remembered
from functools import cached_property, lru_cache, partial
from pathlib import Path

from tlscost.errors import InputError
from tlscost.metrics import FULL_RECORD_BYTES, PEERS
from tlscost.profiler import processes
from tlscost.profiler.backends.interface import Library
from tlscost.profiler.backends.mbedtls import probes
from tlscost.profiler.backends.mbedtls.configuration import p256m
from tlscost.profiler.backends.mbedtls.configuration.header import (
    CONFIG_HEADER,
    CRYPTO_HEADER,
    Macros,
    write_headers,
)
from tlscost.profiler.backends.mbedtls.configuration.macro_flags import (
    is_option,
    settled_by_configuration,
)
from tlscost.profiler.backends.mbedtls.configuration.presets import Preset
from tlscost.profiler.backends.mbedtls.configuration.settle import MACRO_OF_PEER, Settled, settle
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.build import cache
from tlscost.profiler.build.failure import BuildError, cause_of
from tlscost.profiler.build.guards import is_turned_off
from tlscost.profiler.build.harness_files import HarnessFiles
from tlscost.profiler.build.objects import Unit
from tlscost.profiler.build.toolchain import NATIVE, Toolchain
from tlscost.profiler.progress import Progress
from tlscost.store.manifest import Build, DefaultPeer, Release
from tlscost.text.formatting import some
from tlscost.tls.libraries import MBEDTLS, buffer_bytes

_MOST_NAMES = 8
_PRF = "tls_prf_generic"
_DEFINITION = re.compile(r"^#define ((?:MBEDTLS|PSA|TF_PSA_CRYPTO)_\w+) (.*)$", re.MULTILINE)
_CURVE = re.compile(r"MBEDTLS_ECP_DP_([A-Z]+(\d+)\w*)_ENABLED")
# The sizes that a build ends up with, whether its configuration names them or not.
_LIMITS = (
    *("MBEDTLS_SSL_IN_CONTENT_LEN", "MBEDTLS_SSL_OUT_CONTENT_LEN", "MBEDTLS_SSL_MAX_CONTENT_LEN"),
    *("MBEDTLS_MPI_MAX_SIZE", "MBEDTLS_MPI_WINDOW_SIZE"),
    *("MBEDTLS_ECP_WINDOW_SIZE", "MBEDTLS_ECP_FIXED_POINT_OPTIM"),
)


@dataclass(frozen=True, kw_only=True)
class MbedtlsLibrary(Library):
    name = MBEDTLS
    harness = HarnessFiles(
        MBEDTLS,
        in_footprint=("footprint/main", "setup", "compat", "resumption", "datagrams", "psa_state"),
        in_primitives=("library", "psa_state"),
        unmeasured=("tls", "negotiated", "step_names", "suites", "unsupported"),
    )
    config_macro = "MBEDTLS_CONFIG_FILE"
    first_header = "mbedtls/build_info.h"

    source: Source
    preset: Preset
    settled: Settled

    @property
    def is_users(self) -> bool:
        return self.preset.config is not None

    @property
    def is_dedicated(self) -> bool:
        suites = self.settled.macros.get("MBEDTLS_SSL_CIPHERSUITES", ",")
        return self.is_users and self.missing_peer is not None and "," not in suites

    def peer_flag(self, peer: str, *, is_wanted: bool) -> str:
        return f"{'--define' if is_wanted else '--undefine'} {MACRO_OF_PEER[peer]}"

    def harness_flags(self, peer: str) -> list[str]:
        other = self.of(next(each for each in PEERS if each != peer))
        assert isinstance(other, MbedtlsLibrary)
        flags = [f"-DTLSCOST_MOST_BYTES_SENT={other.buffer_bytes('IN')}"]
        if "MBEDTLS_ECP_RESTARTABLE" in self.configuration:
            flags.append("-DTLSCOST_MANY_STEPS")
        if self._pauses_in_psa:
            flags.append("-DTLSCOST_PAUSES_IN_PSA")
        if self.preset.is_customised:
            # A configuration that no test has seen may leave some of the harness unused.
            flags += ["-Wno-unused", "-Wno-unused-parameter"]
        return flags

    @property
    def _pauses_in_psa(self) -> bool:
        can_pause = "MBEDTLS_ECP_RESTARTABLE" in self.settled.macros
        return can_pause and self.source.layout.has_crypto_apart

    def include_flags(self, option: str) -> list[str]:
        layout = self.source.layout
        names = [*layout.include_folders]
        if p256m.DRIVER in self.settled.macros:
            names += [layout.p256m, f"{layout.p256m}/p256-m"]
        folders = [self.folder, *self.source.folders(names)]
        return [*(flag for path in folders for flag in (option, str(path))), *self.header_flags]

    @property
    def header_flags(self) -> list[str]:
        """They name the configuration's headers."""
        flags = [f'-D{self.config_macro}="{CONFIG_HEADER}"']
        if self.source.layout.has_crypto_apart:
            flags.append(f'-DTF_PSA_CRYPTO_CONFIG_FILE="{CRYPTO_HEADER}"')
        return flags

    @property
    def source_files(self) -> list[Path]:
        """Without those that the configuration plainly turns off."""
        source, files = self.source, self.source.code_files
        if p256m.DRIVER in self.settled.macros:
            files += sorted((source.folder / source.layout.p256m).rglob("*.c"))
        undefined = settled_by_configuration(source) - self.configuration.keys()
        return [file for file in files if not is_turned_off(file, undefined)]

    def reconfigured(self, macros: Macros) -> "MbedtlsLibrary":
        """With other headers, and without archives."""
        headers = write_headers(macros, self.source)
        folder = cache.cache_root() / "libraries" / f"header-{cache.digest(*headers.values())[:16]}"
        settled = replace(self.settled, macros=macros)
        return replace(
            self, folder=cache.produce(folder, partial(_write, headers)), settled=settled
        )

    @cached_property
    def configuration(self) -> Macros:
        """The MBEDTLS_ macros in effect, and PSA's where those choose the algorithms."""
        # From version.h, since the other headers would add all their constants.
        macros = self._macros("version.h")
        by_psa = "MBEDTLS_PSA_CRYPTO_CONFIG" in macros or self.source.layout.has_crypto_apart
        kept = ("MBEDTLS_", "PSA_WANT_", "TF_PSA_CRYPTO_") if by_psa else "MBEDTLS_"
        return {n: v for n, v in macros.items() if n.startswith(kept) and "CONFIG_FILE" not in n}

    @cached_property
    def limits(self) -> dict[str, int]:
        return dict(_read_limits(self.source, *self._command))

    def buffer_bytes(self, direction: str) -> int:
        return buffer_bytes(self.limits, direction)

    @property
    def changed_for_target(self) -> list[str]:
        """The macros that would be otherwise on the host."""
        on_host = self.reconfigured(self.settled.on_host).configuration
        return sorted({name for name, _ in on_host.items() ^ self.configuration.items()})

    @cached_property
    def not_as_asked(self) -> dict[str, str | None]:
        """What became of each macro that the build has otherwise than the user's flags say."""
        asked = {**dict.fromkeys(self.preset.undefines), **dict(self.preset.defines)}
        asked = {name: value for name, value in asked.items() if is_option(self.source, name)}
        found = self._macros("ssl.h") if asked else {}
        return {name: found.get(name) for name, value in asked.items() if found.get(name) != value}

    def describe(self) -> Build:
        target, config, other = self.toolchain.target, self.preset.config, self.default_peer
        default_peer = None
        if isinstance(other, MbedtlsLibrary) and self.missing_peer:
            digest = cache.digest(repr(other.configuration))
            default_peer = DefaultPeer(self.missing_peer, other.flags, digest)
        return Build(
            target=target.name,
            preset=self.preset.name,
            architecture=target.architecture or platform.machine(),
            compiler=self.toolchain.version,
            flags=self.flags,
            c_library=self.toolchain.c_library,
            configuration=self.configuration,
            limits=self.limits,
            config=config.name if config else "",
            defines=dict(self.preset.defines),
            undefines=list(self.preset.undefines),
            not_as_asked=self.not_as_asked,
            overridden=self.settled.overridden,
            not_reproduced=self.settled.not_reproduced,
            default_peer=default_peer,
            changed_for_target=self.changed_for_target if self.toolchain.is_bare else None,
        )

    def refusal(self, what: str, cause: str) -> InputError:
        return _refusal(what, self.preset, cause)

    def departures(self) -> list[str]:
        """Where the build is not the one that the user described."""
        settled = self.settled
        notes = [*settled.remarks]
        notes += [f"Overridden {why}: {_listed(each)}." for why, each in settled.overridden.items()]
        notes += [
            f"Not reproduced ({why}): {_listed(each)}."
            for why, each in settled.not_reproduced.items()
        ]
        explained = {name for names in settled.overridden.values() for name in names}
        for name, value in self.not_as_asked.items():
            if name not in explained:
                state = "undefined" if value is None else value or "defined"
                notes.append(f"{name} is {state} all the same: mbedTLS's headers set it so.")
        return notes

    def buffer_notes(self, *, has_own_peer: bool) -> list[str]:
        if (size := self.buffer_bytes("IN")) >= FULL_RECORD_BYTES:
            return []
        note = (
            f"The input buffer holds {size} bytes, and a real peer may send records of "
            f"{FULL_RECORD_BYTES} unless both agree on a maximum fragment length"
        )
        if "MBEDTLS_SSL_MAX_FRAGMENT_LENGTH" not in self.configuration:
            note += ", which needs MBEDTLS_SSL_MAX_FRAGMENT_LENGTH"
        if has_own_peer:
            note += ". Here the other peer keeps its records that small unasked"
        return [f"{note}."]

    @property
    def _command(self) -> list[str]:
        return [self.toolchain.compiler, "-w", *self.flags, *self.include_flags("-I")]

    def _macros(self, header_name: str) -> Macros:
        return dict(_read_macros(self.source, header_name, *self._command))

    def make_archives(self, jobs: int) -> None:
        """One as it ships, and one in which some files are compiled again with probes."""
        pairs = [_units(file, self._pauses_in_psa) for file in self.source_files]
        units = list(dict.fromkeys(unit for pair in pairs for unit in pair))
        objects = dict(zip(units, self.compile(self._command[1:], units, jobs), strict=True))
        for probed in (False, True):
            members = ((pair[0].file, objects[pair[probed]]) for pair in pairs)
            self.write_archive(members, probed=probed)
        self._name_inlined_prf()

    def _name_inlined_prf(self) -> None:
        """With one hash, gcc may fold TLS 1.2's PRF into its caller, which then takes its name."""
        archive = self.archive(probed=False)
        if not self.toolchain.is_bare and _PRF not in processes.run(["nm", archive]):
            names = (
                f"--redefine-sym=tls_prf_{each}={_PRF}.{each}" for each in ("sha256", "sha384")
            )
            processes.run(["objcopy", "-D", *names, archive])


def build_library(
    source: Source, preset: Preset, jobs: int, progress: Progress, toolchain: Toolchain = NATIVE
) -> MbedtlsLibrary:
    what = f"mbedTLS {source.version}"
    try:
        settled = settle(source, preset, toolchain)
    except processes.ToolError as error:
        raise _refusal(what, preset, cause_of(error)) from error
    if preset.remark:
        progress.note(preset.remark)
    headers = write_headers(settled.macros, source)
    recipe = [source.sha256, *toolchain.identity, *headers.values(), preset.optimisation]
    recipe += [
        *toolchain.flags,
        *probes.OPERATION_OF,
        *(Path(f).read_text("utf-8") for f in (__file__, probes.__file__)),
    ]
    if p256m.DRIVER in settled.macros:
        recipe.append(source.p256m_sha256)
    name = f"{source.version}-{preset.name}-{cache.digest(*recipe)[:16]}"
    library = MbedtlsLibrary(
        release=Release(source.version, source.sha256),
        toolchain=toolchain,
        optimisation=preset.optimisation,
        peers=tuple(settled.peers),
        folder=cache.cache_root() / "libraries" / name,
        source=source,
        preset=preset,
        settled=settled,
    )

    def make(folder: Path) -> None:
        where = f", for {toolchain.target}" if toolchain.is_bare else ""
        whose = f", from {preset.config.name}" if preset.config else ""
        progress.building(f"Building {what} at {preset.optimisation}{where}{whose}.")
        _write(headers, folder)
        try:
            replace(library, folder=folder).make_archives(jobs)
        except processes.ToolError as error:
            cause = cause_of(error, settled.macros)
            raise _refusal(what, preset, cause + _larger_curves(cause, settled.macros)) from error

    cache.produce(library.folder, make)
    return library


def _write(headers: dict[str, str], folder: Path) -> None:
    for name, text in headers.items():
        (folder / name).write_text(text)


def _refusal(what: str, preset: Preset, cause: str) -> InputError:
    """`what` could not be built."""
    if preset.config:
        where = "the project" if preset.config.project else preset.config.path
        advice = (
            f"Correct that in {where}, or with --define and --undefine. If it is meant for "
            "another release, pass that one's tree as --library PATH."
        )
    elif preset.is_customised:
        advice = "Correct that with --define and --undefine."
    else:
        advice = "`tlscost doctor` checks the tools; else check the tree passed to --library."
    return BuildError(f"{what} does not build: {cause}. {advice}", cause)


def _larger_curves(cause: str, macros: Macros) -> str:
    """Early releases did not check the limit, so their headers leave such curves on."""
    limit = re.search(r"\d{1,4}", macros.get("MBEDTLS_ECP_MAX_BITS", ""))
    if "MBEDTLS_ECP_MAX_BITS" not in cause or not limit:
        return ""
    curves = filter(None, map(_CURVE.fullmatch, macros))
    larger = [
        f"{each[1].capitalize()} ({each[0]})"
        for each in curves
        if int(each[2].replace("25519", "255")) > int(limit[0])
    ]
    return f": {limit[0]} bits do not hold {some(larger, 3)}" if larger else ""


@remembered
def _units(file: Path, pauses_in_psa: bool) -> tuple[Unit, Unit]:
    """The file as it ships, and with its probes, if it has any."""
    text = file.read_text(errors="replace")
    flags = tuple(_visibility_flags(text))
    # Only the file itself has no slash in its path, so probes can leave out headers.
    probed = (*flags, *probes.probe_flags(text, "/", pauses_in_psa=pauses_in_psa))
    return Unit(file, flags, is_bare_name=True), Unit(file, probed, is_bare_name=True)


def _visibility_flags(text: str) -> list[str]:
    """2.7 protects records in static functions, which gcc would fold out of the call graph."""
    hidden = probes.defines(text, "ssl_encrypt_buf", "static int")
    return ["-fno-inline-functions-called-once"] if hidden else []


# A configuration's folder is named for its text, so these two may remember their answers.
@lru_cache(maxsize=64)
def _read_macros(source: Source, header_name: str, *compiler: str) -> Macros:
    header = source.folder / "include/mbedtls" / header_name
    return dict(sorted(_DEFINITION.findall(processes.run([*compiler, "-E", "-dM", header]))))


@lru_cache(maxsize=64)
def _read_limits(source: Source, *compiler: str) -> dict[str, int]:
    """The compiler works out each value, since it may be any expression."""
    lines = ["#define MBEDTLS_ALLOW_PRIVATE_ACCESS"]
    lines += ["#include <mbedtls/ssl.h>", f"#include <{source.layout.ecp_header}>"]
    for name in _LIMITS:
        # Plus one, or a zero would be written another way.
        lines += [f"#ifdef {name}", f"const int value_of_{name} = ({name}) + 1;", "#endif"]
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "limits.c").write_text("\n".join(lines))
        assembly = processes.run([*compiler, "-S", "-o", "-", file])
    found = re.findall(r"^value_of_(\w+):\s+\.(?:long|word)\s+(\d+)", assembly, re.MULTILINE)
    return {name: int(value) - 1 for name, value in sorted(found)}


def _listed(names: Sequence[str]) -> str:
    where = " in the manifest" if len(names) > _MOST_NAMES else ""
    return some(names, _MOST_NAMES) + where
