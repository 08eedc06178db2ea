"""Which mbedTLS to build, and how."""

from dataclasses import dataclass
from pathlib import Path

from tlscost.profiler.backends.mbedtls.source import DEFAULT_LIBRARY


@dataclass(frozen=True)
class BuildRequest:
    library: str = DEFAULT_LIBRARY
    preset: str = "default"
    optimisation: str | None = None
    config: Path | None = None  # a whole configuration header, or an ESP-IDF sdkconfig
    defines: tuple[tuple[str, str], ...] = ()  # each macro and its value, which may be empty
    undefines: tuple[str, ...] = ()
