"""This machine as a platform."""

from collections.abc import Mapping

from tlscost.metrics import Engine
from tlscost.profiler import machine
from tlscost.profiler.backends.interface import Library
from tlscost.profiler.sweep.driver import Case, Platform, Result
from tlscost.store.manifest import EngineSettings, Manifest


class HostPlatform(Platform[Case, Result]):
    """Each program adds how its cases run under callgrind and PAPI."""

    library: Library

    def __init__(
        self, library: Library, harness_sha256: str, settings: Mapping[Engine, EngineSettings]
    ) -> None:
        self.library = library
        self.engines = list(settings)
        self._manifest = local_manifest(library, harness_sha256, settings)

    def describe(self) -> Manifest:
        return self._manifest


def local_manifest(
    library: Library, harness_sha256: str, settings: Mapping[Engine, EngineSettings]
) -> Manifest:
    """Of a program that tlscost built, and that runs on this machine, natively or in QEMU."""
    return Manifest(
        seed=None,
        library_name=library.name,
        library=library.release,
        credentials={},
        engines=dict(settings),
        machines=[machine.cpu_model()],
        build=library.describe().replace(harness_sha256=harness_sha256),
    )
