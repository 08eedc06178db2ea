"""The system packages that tlscost needs, and whether each really works."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tlscost.errors import InputError, TlscostError
from tlscost.metrics import HOST_ENGINES, Engine
from tlscost.profiler import processes
from tlscost.profiler.build.toolchain import NATIVE, picolibc_version
from tlscost.targets import TARGETS, Family, Target


@dataclass(frozen=True)
class Prerequisite:
    name: str
    package: str
    needed_for: str
    probe: Callable[[], str]

    def version(self) -> str | None:
        """None if it is missing or does not work."""
        try:
            match = re.search(r"\d+(\.\d+)+", self.probe())
        except TlscostError:
            return None
        return match[0] if match else "present"


def _asks(*command: str) -> Callable[[], str]:
    return lambda: processes.run(command, deadline_s=60)


def _runs(header: str, body: str, *link: str) -> Callable[[], str]:
    """Builds and runs a small C program."""

    def probe() -> str:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            program = f"#include <stdio.h>\n#include <{header}>\nint main(void) {{ {body} }}\n"
            (folder / "probe.c").write_text(program)
            processes.run([NATIVE.compiler, "probe.c", *link, "-o", "probe"], cwd=folder)
            return processes.run([folder / "probe"])

    return probe


_PRINT_GLIBC_VERSION = 'printf("%d.%d", __GLIBC__, __GLIBC_MINOR__);'
_PRINT_PAPI_VERSION = """
    int version = PAPI_get_opt(PAPI_LIB_VERSION, NULL);
    printf("%d.%d", PAPI_VERSION_MAJOR(version), PAPI_VERSION_MINOR(version));
"""
_COUNT_CYCLES = """
    int set = PAPI_NULL;
    long long cycles = 0;
    return PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) ||
           PAPI_add_event(set, PAPI_TOT_CYC) || PAPI_start(set) || PAPI_stop(set, &cycles) ||
           cycles == 0;
"""

HARDWARE_COUNTERS = Prerequisite(
    "hardware counters", "", "cycles", _runs("papi.h", _COUNT_CYCLES, "-lpapi")
)
GRAPHVIZ = Prerequisite(
    "graphviz", "graphviz", "tree --format svg", _asks("dot", "-Tcanon", os.devnull)
)
REQUIREMENTS = (
    Prerequisite("setpriv", "util-linux", "build", _asks("setpriv", "--version")),
    Prerequisite("gcc", "gcc", "build", _asks(NATIVE.compiler, "-dumpfullversion")),
    Prerequisite("binutils", "binutils", "build", _asks("nm", "--version")),
    Prerequisite("glibc headers", "libc6-dev", "build", _runs("features.h", _PRINT_GLIBC_VERSION)),
    Prerequisite("openssl", "openssl", "keys", _asks("openssl", "version")),
    Prerequisite("valgrind", "valgrind", Engine.CALLGRIND, _asks("valgrind", "--version")),
    Prerequisite(
        "PAPI", "libpapi-dev", Engine.PAPI, _runs("papi.h", _PRINT_PAPI_VERSION, "-lpapi")
    ),
)


def _of_family(family: Family) -> tuple[Prerequisite, ...]:
    compiler, c_library, emulator = family.packages
    gcc, building, emulating = f"{family.prefix}gcc", *purposes_of(family)
    return (
        Prerequisite(gcc, compiler, building, _asks(gcc, "-dumpfullversion")),
        Prerequisite(
            f"picolibc for {family.name}", c_library, building, lambda: picolibc_version(gcc)
        ),
        Prerequisite(family.emulator, emulator, emulating, _asks(family.emulator, "--version")),
    )


def purposes_of(family: Family) -> tuple[str, str]:
    """Building for its cores, and emulating them."""
    targets = ", ".join(
        n for n, each in TARGETS.items() if each.core and each.core.family == family
    )
    return f"building for {targets}", f"emulating {targets}"


DEVICE_REQUIREMENTS = tuple(
    each
    for family in dict.fromkeys(target.core.family for target in TARGETS.values() if target.core)
    for each in _of_family(family)
)


def install_command(missing: list[Prerequisite]) -> str:
    packages = " ".join(requirement.package for requirement in missing)
    if shutil.which("apt-get") is None:
        return f"install your system's equivalent of the Debian packages {packages}"
    return f"sudo apt-get install {packages}"


def require(*purposes: str) -> None:
    if sys.platform != "linux":
        raise InputError("measuring needs Linux. Use a Debian or Ubuntu machine or container.")
    needed = [r for r in (*REQUIREMENTS, *DEVICE_REQUIREMENTS) if r.needed_for in purposes]
    missing = [requirement for requirement in needed if requirement.version() is None]
    if missing:
        names = ", ".join(requirement.name for requirement in missing)
        other_engines = [each for each in HOST_ENGINES if each != missing[0].needed_for]
        is_avoidable = len(missing) == 1 and len(other_engines) == 1
        alternative = f" Or pass --engines {other_engines[0]}." if is_avoidable else ""
        raise InputError(f"missing: {names}. To fix: {install_command(missing)}.{alternative}")


def require_compiler(target: Target) -> None:
    require("build", *(purposes_of(target.core.family)[:1] if target.core else ()))
