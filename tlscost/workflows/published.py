"""Repeats the builds of the published logs, and models the work that each one timed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tlscost.analysis.predict.devices.published.logs import (
    BoardLog,
    LoggedTiming,
    PublishedBuild,
    read_logs,
)
from tlscost.analysis.predict.devices.published.model import Counts, recipe_of
from tlscost.errors import InputError, MeasurementError
from tlscost.profiler import machine, processes
from tlscost.profiler.build import apt, cache, download, requirements
from tlscost.profiler.build.harness_files import HARNESS
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.build.toolchain import STRICT_FLAGS, core_of
from tlscost.profiler.credentials.generated import ensure_credentials
from tlscost.profiler.platforms.qemu.platform import QemuPlatform
from tlscost.profiler.platforms.qemu.timing import why_no_model
from tlscost.profiler.primitives.algorithms import Algorithms
from tlscost.profiler.primitives.protocol import OperationCase, with_key
from tlscost.profiler.primitives.run import PrimitivePlan, PrimitiveProgram
from tlscost.profiler.progress import Progress
from tlscost.store.measurements import PrimitiveCosts
from tlscost.store.timing import MODEL_COUNTERS
from tlscost.tls.levels import LEVELS
from tlscost.tls.libraries import MBEDTLS, WOLFSSL
from tlscost.tls.primitives import OWN, Operation, catalogue

_FOLDER = HARNESS / "published"
_LEVEL = LEVELS["normal"]  # of every log's RSA and DH
_OLDER_WOLFSSL = ("5.5.4", "5.7.2")
# The generator, and the TLS without which the backend takes no configuration. None of that TLS is
# linked.
_IN_EVERY_MBEDTLS = (
    "AES_C CTR_DRBG_C ENTROPY_C MD_C SHA224_C SHA256_C CIPHER_C CCM_C SSL_TLS_C SSL_CLI_C "
    "SSL_PROTO_TLS1_2 KEY_EXCHANGE_PSK_ENABLED"
)
_IN_EVERY_WOLFSSL = "WOLFCRYPT_ONLY NO_DSA NO_RC4 NO_MD4 NO_PWDBASED WOLFSSL_DH_CONST"
_LONGER_RSA = "rsa2048_encrypt_128_bytes_warm"  # it takes its key as the library's own does


def rebuild(
    timings: Sequence[LoggedTiming], progress: Progress, jobs: int | None = None
) -> dict[str, Counts]:
    """By the timing's id."""
    counts: dict[str, Counts] = {}
    logs = {each.log: read_logs().logs[each.log] for each in timings}
    for number, (name, log) in enumerate(logs.items(), start=1):
        progress.note(f"Log {number} of {len(logs)}: {name}, by the build {log.build}.")
        with cache.workspace() as folder:
            plan = _plan(log, folder, progress, jobs or machine.core_count())
            counts |= _model(log, plan, [each for each in timings if each.log == name], progress)
    return counts


def _plan(log: BoardLog, folder: Path, progress: Progress, jobs: int) -> PrimitivePlan:
    """The plan's configuration header is written into `folder`."""
    build, target = read_logs().builds[log.build], log.profile.counts
    requirements.require(*requirements.purposes_of(core_of(target).family))
    core, flags, files = core_of(target), build.flags.split(), ["generator.c"]
    if problem := why_no_model(core.family):
        raise InputError(problem)
    if build.library_name == WOLFSSL:
        request = _wolfssl(build, folder, progress)
        files.append("wolfssl/operations.c")
        if build.library in _OLDER_WOLFSSL:
            flags += [f"-I{_FOLDER / 'older'}", "-DWC_AES_BLOCK_SIZE=16"]
    else:
        request = _mbedtls(build, folder)
        if "RSA_C" in build.macros.split():
            files.append("mbedtls/operations.c")
    if build.copies_bytewise:
        files.append("bytewise.c")
    own_flags = (*STRICT_FLAGS, "-Os", "-fno-builtin")
    return PrimitivePlan(
        target=replace(target, core=replace(core, flags=(*core.flags, *flags)), chip=None),
        build=replace(request, optimisation=build.optimisation),
        algorithms=[Algorithms(tuple(_FOLDER / f for f in files), OWN, (HARNESS,), own_flags)],
        timing=log.model,
        jobs=jobs,
    )


def _mbedtls(build: PublishedBuild, folder: Path) -> BuildRequest:
    macros = [f"MBEDTLS_{name}" for name in f"{_IN_EVERY_MBEDTLS} {build.macros}".split()]
    header = _write_header(folder / "mbedtls_config.h", macros)
    return BuildRequest(build.library, config=header, library_name=MBEDTLS)


def _wolfssl(build: PublishedBuild, folder: Path, progress: Progress) -> BuildRequest:
    macros = f"{_IN_EVERY_WOLFSSL} {build.macros}".split()
    header = _write_header(folder / "user_settings.h", macros)
    library = WOLFSSL
    if build.library in _OLDER_WOLFSSL:
        library = str(_older_wolfssl(build.library, progress))
    return BuildRequest(library, config=header, library_name=WOLFSSL)


def _write_header(path: Path, macros: Sequence[str]) -> Path:
    path.write_text("".join(f"#define {each.replace('=', ' ')}\n" for each in macros))
    return path


def _older_wolfssl(version: str, progress: Progress) -> Path:
    def fetch(folder: Path) -> None:
        if cause := download.try_source("wolfSSL", version, None, folder, progress):
            raise InputError(
                f"apt cannot supply the source of wolfSSL {version} ({cause}). Name a mirror of "
                f"Debian that has it in {apt.MIRROR_VARIABLE}, or rebuild another chip's timings, "
                "as with `tlscost devices rp2350 --check --rebuild`."
            )

    entry = cache.cache_root() / "downloads" / f"{WOLFSSL}-{version}"
    return next(cache.produce(entry, fetch).glob("*.tar.*"))


def _operation(name: str) -> Operation:
    if name == _LONGER_RSA:
        return replace(catalogue()["rsa2048_encrypt_warm"], name=name)
    return catalogue().get(name) or Operation(name, OWN)


class _Quiet(Progress):
    """What a backend overrides is the same for every log, and nothing that the user asked for."""

    def __init__(self, shown: Progress) -> None:
        super().__init__(shown)
        self._shown = shown

    def note(self, message: str) -> None:
        if not message.startswith("Overridden "):
            self._shown.note(message)


def _model(
    log: BoardLog, plan: PrimitivePlan, timings: Sequence[LoggedTiming], progress: Progress
) -> dict[str, Counts]:
    platform = QemuPlatform(PrimitiveProgram(plan, _Quiet(progress)), progress)
    keys = ensure_credentials(plan.keys, [_LEVEL], plan.jobs, progress)
    parts = {
        each.id: [OperationCase(_operation(name), each.size_bytes) for name in each.parts]
        for each in timings
    }
    cases = list(dict.fromkeys(case for each in parts.values() for case in each))

    def run(case: OperationCase) -> dict[str, int]:
        try:
            with platform.start() as measure:
                return _least(measure(with_key(case, keys)).costs)
        except MeasurementError as error:
            raise MeasurementError(f"{case.operation.name} of {log.build}: {error}") from error

    costs = {}
    with platform.occupied(progress), processes.in_parallel(run, cases, plan.jobs) as results:
        progress.begin("Modelling", len(cases), sum(case.rough_instructions for case in cases))
        for case, counted in results:
            costs[case] = counted
            progress.advance(1, case.rough_instructions)
    return {
        name: Counts(
            platform.library.release.version,
            recipe_of(log),
            sum(costs[case]["instructions"] for case in each),
            tuple(sum(costs[case][counter] for case in each) for counter in MODEL_COUNTERS),
        )
        for name, each in parts.items()
    }


def _least(costs: PrimitiveCosts) -> dict[str, int]:
    """Of a brief operation's samples, the one with a warm cache."""
    pairs = list(zip(costs.samples, costs.timer_overhead, strict=True))
    return {
        counter: min(sample[index] - overhead[index] for sample, overhead in pairs)
        for index, counter in enumerate(costs.counters)
    }
