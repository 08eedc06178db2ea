"""mbedTLS 4 as someone else compiled and installed it. It runs on the host, as it is."""

import re
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import InputError
from tlscost.profiler import processes
from tlscost.profiler.backends.mbedtls.configuration.presets import Preset
from tlscost.profiler.backends.mbedtls.configuration.reading import read_default
from tlscost.profiler.backends.mbedtls.configuration.settle import Settled
from tlscost.profiler.backends.mbedtls.library import MbedtlsLibrary
from tlscost.profiler.backends.mbedtls.source import ARCHIVES, Source
from tlscost.profiler.build import cache
from tlscost.profiler.build.failure import BuildError, cause_of
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import NATIVE
from tlscost.store.manifest import Build, Release
from tlscost.targets import Target

_PRESET = Preset("installed", "-O2", ())  # The optimisation is that of the harness alone.
# It may have no hook for these, so its copy calls the harness in the place of the C library.
_REDIRECTED = ("calloc", "free", "time")
# The first two replace its entropy and its clock. The others tell what a handshake agreed on.
_WRAPPED = ("mbedtls_platform_get_entropy", "mbedtls_ms_time", "psa_generate_key", "psa_sign_hash")
_FROM_SOURCE = "Pass --library 4, or a source tree or tarball."


@dataclass(frozen=True, kw_only=True)
class InstalledLibrary(MbedtlsLibrary):
    is_installed = True

    def archive(self, *, probed: bool) -> Path:
        return self.folder / ARCHIVES[0]

    @property
    def link_flags(self) -> list[str]:
        # With relaxation, ld sends some wrapped calls of code built with -fno-plt astray.
        wraps = ["-Wl,--no-relax", *(f"-Wl,--wrap={name}" for name in _WRAPPED)]
        return [*(str(self.folder / name) for name in ARCHIVES[1:]), *wraps]

    @property
    def header_flags(self) -> list[str]:
        return []

    def harness_flags(self, peer: str) -> list[str]:
        unused = ["-Wno-unused", "-Wno-unused-parameter"]
        return [*super().harness_flags(peer), "-DTLSCOST_INSTALLED", *unused]

    def describe(self) -> Build:
        """Only the compiler has left its name in the archives."""
        comments = processes.run(["readelf", "-p", ".comment", self.archive(probed=False)])
        compilers = sorted(set(re.findall(r"^ *\[ *\w+\] +(.+)$", comments, re.MULTILINE)))
        described = super().describe()
        return described.replace(
            compiler="; ".join(compilers), flags=[], description=self._unlike_a_device
        )

    @property
    def _unlike_a_device(self) -> str:
        on_x86 = "MBEDTLS_ARCH_IS_X64" in self.configuration
        has_them = ("MBEDTLS_AESNI_C" if on_x86 else "MBEDTLS_AESCE_C") in self.configuration
        return "with the PC's AES instructions" if has_them else ""

    def departures(self) -> list[str]:
        how = ", ".join(filter(None, ("as it is installed", self._unlike_a_device)))
        return [
            f"{self} is measured {how}: the compiler, its flags and the options are its "
            "packager's. It has no probes, so PAPI gives totals and steps without their split."
        ]

    def refusal(self, what: str, cause: str) -> InputError:
        return BuildError(f"{what} does not build: {cause}. {_FROM_SOURCE}", cause)


def refusal_of(what: str) -> InputError:
    return InputError(
        f"--library is an installed prefix, which is compiled already, and {what} needs the "
        f"source. {_FROM_SOURCE}"
    )


def adopt(source: Source, request: BuildRequest, target: Target) -> InstalledLibrary:
    given = {
        f"the target {target}": not target.is_host,
        "--config": request.config,
        "--define": request.defines,
        "--undefine": request.undefines,
        "--opt": request.optimisation,
        "--preset": request.preset != BuildRequest().preset,
    }
    if refused := next((name for name, value in given.items() if value), None):
        raise refusal_of(refused)

    def copy(folder: Path) -> None:
        names = [f"--redefine-sym={name}=tlscost_installed_{name}" for name in _REDIRECTED]
        for name in ARCHIVES:
            processes.run(["objcopy", "-D", *names, source.folder / "lib" / name, folder / name])

    key = cache.digest(source.sha256, Path(__file__).read_bytes())[:16]
    folder = cache.cache_root() / "libraries" / f"{source.version}-{_PRESET.name}-{key}"
    try:
        settled = Settled(read_default(source, NATIVE))
        cache.produce(folder, copy)
    except processes.ToolError as error:
        raise InputError(
            f"the mbedTLS in {request.library} is not for this machine, or is damaged: "
            f"{cause_of(error)}. {_FROM_SOURCE}"
        ) from error
    if len(settled.peers) < 2:
        raise refusal_of("a peer that its configuration lacks")
    return InstalledLibrary(
        release=Release(source.version, source.sha256),
        toolchain=NATIVE,
        optimisation=_PRESET.optimisation,
        peers=tuple(settled.peers),
        folder=folder,
        source=source,
        preset=_PRESET,
        settled=settled,
    )
