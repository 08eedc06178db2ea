"""What a run of primitives is asked for, and the cases that follow from it on one program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tlscost.metrics import HOST_ENGINES
from tlscost.profiler.backends.mbedtls.configuration.macro_flags import documented_options
from tlscost.profiler.build import requirements
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.credentials.generated import default_root, ensure_credentials
from tlscost.profiler.primitives.algorithms import Algorithms
from tlscost.profiler.primitives.program import Parts
from tlscost.profiler.primitives.requests import FAMILIES_WITH_CREDENTIALS, Case, Orders
from tlscost.profiler.progress import Progress
from tlscost.store.load import LoadCase
from tlscost.targets import HOST
from tlscost.tls.levels import LEVELS
from tlscost.tls.outside_catalogue import OUTSIDE, OWN, known_operations
from tlscost.tls.primitives import DEFAULT, DEFAULT_SIZES, P256M, Operation, select

# The options that take an operation away while its module stays.
_LIMITED_BY = {
    "AES_C": ("AES_ONLY_128_BIT_KEY_LENGTH", "BLOCK_CIPHER_NO_DECRYPT"),
    "BIGNUM_C": ("MPI_MAX_SIZE",),
    "SHA384_C": ("SHA512_NO_SHA384",),
}


@dataclass(frozen=True, kw_only=True)
class Plan:
    target: str = HOST
    build: BuildRequest = field(default_factory=BuildRequest)
    algorithms: Sequence[Algorithms] = ()
    patterns: Sequence[str] = (DEFAULT,)
    sizes: Sequence[int] = DEFAULT_SIZES
    engines: Sequence[str] = HOST_ENGINES
    footprint: bool = True
    jobs: int = 1
    seed: int = 1
    credentials: Path | None = None
    time_budget_s: float = 0.1
    timeout_s: float | None = None
    load: LoadCase = field(default_factory=LoadCase)


@dataclass(frozen=True)
class Work:
    cases: list[Case]
    lacks: dict[Case, str]  # why each of these cannot run
    orders: Orders


def lay_out(
    plan: Plan, version: str, blocks: Mapping[str, int], parts: Parts | None, progress: Progress
) -> Work:
    """`blocks` has the program's operations. Without `parts`, tlscost did not build that."""
    others = parts.others if parts else ()
    families = {name: each.family for each in others for name in each.names}
    known = known_operations()
    for name in dict.fromkeys([*families, *blocks]):
        family = families.get(name, OWN)
        known.setdefault(name, Operation(name, family, block_bytes=blocks[name]))
    cases = [
        Case(operation, size)
        for operation in select(plan.patterns, known.values())
        for size in (plan.sizes if operation.block_bytes else [None])
    ]
    lacks = {}
    for case in cases:
        if case.operation.c_name not in blocks:
            lacks[case] = _lack(case.operation, version, parts)
        elif case.size_bytes and case.size_bytes % case.operation.block_bytes:
            lacks[case] = f"it takes whole blocks of {case.operation.block_bytes} bytes"
    keyed = {
        case.operation.level
        for case in cases
        if case not in lacks and case.operation.family in FAMILIES_WITH_CREDENTIALS
    }
    if levels := [level for level in LEVELS.values() if level.name in keyed]:
        requirements.require("keys")
    keys = ensure_credentials(plan.credentials or default_root(), levels, plan.jobs, progress)
    return Work(cases, lacks, Orders(keys, plan.seed, plan.timeout_s))


def _lack(operation: Operation, version: str, parts: Parts | None) -> str:
    is_old = version.startswith("2.")
    needs_flash = "" if parts else ", on an ESP32-C3 with --flash"
    if operation.kind == OUTSIDE:
        return f"the board's image lacks it; it runs{needs_flash}"
    if operation.family == "rc4" and not is_old:
        return f"mbedTLS {version} has no RC4; --library 2.28 has{needs_flash}"
    if operation.family == P256M:
        return f"this mbedTLS {version} has no p256-m; --library 3.6 has{needs_flash}"
    macros = [f"MBEDTLS_{name}" for name in operation.modules]
    if parts is None:
        return f"the board's mbedTLS lacks it; build that with {', '.join(macros)}"
    library = parts.library
    if is_old:
        macros = [name.replace("SHA384", "SHA512") for name in macros]
    missing = [name for name in macros if name not in library.configuration]
    if missing and set(missing) <= documented_options(library.source).keys():
        flags = " ".join(f"--define {name}" for name in missing)
        return f"this build of mbedTLS {version} lacks it; {flags} adds it"
    if library.source.series < (2, 28):
        return f"mbedTLS {version} lacks it; --library 2.28 has it"
    limits = " or ".join(
        f"MBEDTLS_{name}"
        for module in operation.modules
        for name in _LIMITED_BY.get(module, ())
        if f"MBEDTLS_{name}" in library.configuration
    )
    return f"this build of mbedTLS {version} leaves it out, by {limits or 'an option'}"
