"""Compiles mbedTLS, unpatched: once as it ships, and some of its files again with probes."""

import json
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler import cache, processes
from tlscost.profiler import probe_flags as probes
from tlscost.profiler.build_request import BuildRequest
from tlscost.profiler.macro_flags import Defines, check_macro_flags
from tlscost.profiler.progress import Progress
from tlscost.profiler.sources import Source
from tlscost.profiler.toolchain import NATIVE, Toolchain

CONFIG_HEADER = "tlscost_config.h"

_DEFINED = (
    "MBEDTLS_CIPHER_NULL_CIPHER",
    "MBEDTLS_ENABLE_WEAK_CIPHERSUITES",
    "MBEDTLS_PLATFORM_MEMORY",
    "MBEDTLS_PLATFORM_TIME_ALT",
    "MBEDTLS_PLATFORM_MS_TIME_ALT",
    "MBEDTLS_PSA_CRYPTO_EXTERNAL_RNG",
)
_UNDEFINED = ("MBEDTLS_REMOVE_ARC4_CIPHERSUITES", "MBEDTLS_REMOVE_3DES_CIPHERSUITES")
_HOST_ONLY = (
    "MBEDTLS_AESNI_C",
    "MBEDTLS_AESCE_C",
    "MBEDTLS_PADLOCK_C",
    "MBEDTLS_SHA256_USE_A64_CRYPTO_IF_PRESENT",
    "MBEDTLS_SHA256_USE_ARMV8_A_CRYPTO_IF_PRESENT",
    "MBEDTLS_SHA512_USE_A64_CRYPTO_IF_PRESENT",
)


@dataclass(frozen=True)
class Preset:
    name: str
    optimisation: str
    undefined: tuple[str, ...]
    defines: Defines = ()  # the user's, as are the next
    undefines: tuple[str, ...] = ()


PRESETS = {
    preset.name: preset
    for preset in (Preset("default", "-O2", _HOST_ONLY), Preset("thesis", "-O0", ()))
}


def choose_preset(request: BuildRequest) -> Preset:
    preset = PRESETS[request.preset]
    return replace(
        preset,
        optimisation=request.optimisation or preset.optimisation,
        defines=request.defines,
        undefines=request.undefines,
    )


@dataclass(frozen=True)
class Library:
    source: Source
    preset: Preset
    toolchain: Toolchain
    folder: Path

    @property
    def flags(self) -> list[str]:
        return [self.preset.optimisation, *self.toolchain.flags]

    @property
    def harness_flags(self) -> list[str]:
        return ["-DTLSCOST_MANY_STEPS"] * ("MBEDTLS_ECP_RESTARTABLE" in self.configuration)

    def include_flags(self, option: str) -> list[str]:
        """`option` is -I, or -isystem to silence warnings from mbedTLS's headers."""
        folders = (self.folder, self.source.folder / "include", self.source.folder / "library")
        flags = [flag for path in folders for flag in (option, str(path))]
        return [*flags, f'-DMBEDTLS_USER_CONFIG_FILE="{CONFIG_HEADER}"']

    @property
    def configuration(self) -> dict[str, str]:
        """The MBEDTLS_ macros in effect."""
        macros: dict[str, str] = json.loads((self.folder / "configuration.json").read_text())
        return macros

    @property
    def changed_for_target(self) -> list[str]:
        """The macros that would be otherwise on the host."""
        names: list[str] = json.loads((self.folder / "changed.json").read_text())
        return names

    @property
    def not_as_asked(self) -> dict[str, str | None]:
        """What became of each macro that the build has otherwise than the user's flags say."""
        asked = {**dict.fromkeys(self.preset.undefines), **dict(self.preset.defines)}
        found = _macros(self, "ssl.h") if asked else {}
        return {name: found.get(name) for name, value in asked.items() if found.get(name) != value}

    def archive(self, *, probed: bool) -> Path:
        return self.folder / ("probed.a" if probed else "plain.a")

    def describe(self, architecture: str, c_library: str, harness_sha256: str) -> dict[str, object]:
        """The build's part of a manifest."""
        asked = {
            "defines": dict(self.preset.defines),
            "undefines": list(self.preset.undefines),
            "not_as_asked": self.not_as_asked,
        }
        return {
            **{name: value for name, value in asked.items() if value},
            "preset": self.preset.name,
            "architecture": architecture,
            "compiler": self.toolchain.version,
            "flags": self.flags,
            "c_library": c_library,
            "harness_sha256": harness_sha256,
            "configuration": self.configuration,
        }


def build_library(
    source: Source, preset: Preset, jobs: int, progress: Progress, toolchain: Toolchain = NATIVE
) -> Library:
    check_macro_flags(source, preset.defines, preset.undefines)
    header = _config_header(source, preset, toolchain)
    recipe = [source.sha256, toolchain.version, header, preset.optimisation, *toolchain.flags]
    recipe += [
        *probes.OPERATION_OF,
        *(Path(f).read_text("utf-8") for f in (__file__, probes.__file__)),
    ]
    name = f"{source.version}-{preset.name}-{cache.digest(*recipe)[:16]}"
    where = f", for {toolchain.target}" * (toolchain != NATIVE)

    def make(folder: Path) -> None:
        progress.note(f"Building mbedTLS {source.version} at {preset.optimisation}{where}.")
        (folder / CONFIG_HEADER).write_text(header)
        try:
            _compile(Library(source, preset, toolchain, folder), jobs)
        except processes.ToolError as error:
            raise InputError(
                f"mbedTLS {source.version} does not build: {error.cause}. "
                "`tlscost doctor` checks the tools; else check the tree passed to --library."
            ) from error

    folder = cache.produce(cache.cache_root() / "libraries" / name, make)
    library = Library(source, preset, toolchain, folder)
    for macro, value in library.not_as_asked.items():
        state = "undefined" if value is None else value or "defined"
        progress.note(f"{macro} is {state} all the same: mbedTLS or the measurement sets it so.")
    return library


def _config_header(source: Source, preset: Preset, toolchain: Toolchain) -> str:
    """Laid over the tree's own configuration."""
    of_other_series = "MS_TIME|EXTERNAL_RNG" if source.series < (3, 0) else "WEAK"
    defined = [n for n in (*_DEFINED, *toolchain.defined) if not re.search(of_other_series, n)]
    undefined = (*_UNDEFINED, *preset.undefined, *toolchain.undefined)
    lines = [f"#undef {name}" for name in (*undefined, *defined)]
    lines += [f"#define {name}" for name in defined]
    lines += [f"#undef {name}" for name in (*preset.undefines, *dict(preset.defines))]
    lines += [f"#define {name} {value}" for name, value in preset.defines]
    return "\n".join([*lines, ""])


def _compile(library: Library, jobs: int) -> None:
    folder = library.folder
    base = [library.toolchain.compiler, "-w", *library.flags, *library.include_flags("-I")]
    files = sorted((library.source.folder / "library").glob("*.c"))
    commands = []
    objects: dict[bool, list[str]] = {False: [], True: []}
    for file in files:
        text = file.read_text(errors="replace")
        # Only the file itself then has no slash in its path, so probes can leave out headers.
        (folder / file.name).symlink_to(file)
        command = [*base, *_visibility_flags(text), "-c", file.name, "-o"]
        probe_flags = probes.probe_flags(text, "/")
        objects[False].append(f"{file.stem}.o")
        objects[True].append(f"{file.stem}.probed.o" if probe_flags else f"{file.stem}.o")
        commands.append((len(text), [*command, objects[False][-1]]))
        if probe_flags:
            commands.append((len(text), [*command, objects[True][-1], *probe_flags]))
    processes.run_all((command for _, command in sorted(commands, reverse=True)), jobs, folder)
    for probed, names in objects.items():
        archiver = [f"{library.toolchain.prefix}ar", "rcsD", str(library.archive(probed=probed))]
        processes.run([*archiver, *names], cwd=folder)
    for file in folder.glob("*.[co]"):
        file.unlink()

    (folder / "configuration.json").write_text(json.dumps(_macros(library)))
    # The same again without what the target asks for, to learn all that follows from that.
    with tempfile.TemporaryDirectory() as name:
        header = _config_header(library.source, library.preset, NATIVE)
        (Path(name) / CONFIG_HEADER).write_text(header)
        changed = (
            _macros(replace(library, folder=Path(name))).items() ^ library.configuration.items()
        )
    (folder / "changed.json").write_text(json.dumps(sorted({name for name, _ in changed})))


def _macros(library: Library, header_name: str = "version.h") -> dict[str, str]:
    compiler = [library.toolchain.compiler, "-w", *library.flags, *library.include_flags("-I")]
    header = library.source.folder / "include/mbedtls" / header_name
    listing = processes.run([*compiler, "-E", "-dM", header])
    return dict(sorted(re.findall(r"^#define (MBEDTLS_\w+) (.*)$", listing, re.MULTILINE)))


def _visibility_flags(text: str) -> list[str]:
    """2.7 protects records in static functions, which gcc would fold out of the call graph."""
    hidden = probes.defines(text, "ssl_encrypt_buf", "static int")
    return ["-fno-inline-functions-called-once"] if hidden else []
