"""The options that the search may change, and what each choice asks of the user or the peer.

None turns off a check or a defence. docs/reference/builds.md says what is left alone, and why.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tlscost.metrics import FULL_RECORD_BYTES
from tlscost.profiler.backends.mbedtls.configuration import p256m
from tlscost.profiler.backends.mbedtls.configuration.header import Macros
from tlscost.profiler.backends.mbedtls.library import MbedtlsLibrary
from tlscost.profiler.backends.mbedtls.minimal_config import with_p256m
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.backends.mbedtls.tuning.trimming import curves_of
from tlscost.profiler.tuning.options import OFF, ON, OPTIMISATION, Option, Reach
from tlscost.store.cell import Cell
from tlscost.tls.protocols import TLS13

P256M = "p256-m"
IN_BUFFER, OUT_BUFFER = "MBEDTLS_SSL_IN_CONTENT_LEN", "MBEDTLS_SSL_OUT_CONTENT_LEN"
ROM_TABLES, KEEP_CERTIFICATE = "MBEDTLS_AES_ROM_TABLES", "MBEDTLS_SSL_KEEP_PEER_CERTIFICATE"
NAMES = (
    *("ECP_NIST_OPTIM", "ECP_FIXED_POINT_OPTIM", "ECP_WINDOW_SIZE", "MPI_WINDOW_SIZE", P256M),
    *("HAVE_ASM", "AES_ROM_TABLES", "AES_FEWER_TABLES", "SHA256_SMALLER", "SHA512_SMALLER"),
    *("SSL_IN_CONTENT_LEN", "SSL_OUT_CONTENT_LEN", "SSL_KEEP_PEER_CERTIFICATE", OPTIMISATION),
)


SPELLINGS = {f"{prefix}{name}": name for prefix in ("", "MBEDTLS_") for name in NAMES}
SPELLINGS |= dict.fromkeys((p256m.DRIVER, p256m.DRIVER.removeprefix("MBEDTLS_")), P256M)


def options_for(start: MbedtlsLibrary, trimmed: Macros, cell: Cell, peer: str) -> list[Option]:
    """Those that can make a difference to this connection."""
    found = (*_of_arithmetic(start, trimmed, cell, peer), *_of_the_rest(trimmed, cell))
    found = tuple(replace(o, replaced_by=P256M) if "_ECP_" in o.name else o for o in found)
    level = start.optimisation.lstrip("-")
    return [*found, _option(OPTIMISATION, level, ("O2", "Os"), Reach.EVERYTHING)]


def _option(
    name: str, first: object, values: Sequence[object], reach: Reach = Reach.APART
) -> Option:
    return Option(name, tuple(dict.fromkeys(map(str, (first, *values)))), reach)


def _switch(name: str, trimmed: Macros, reach: Reach = Reach.APART, doubtful: str = "") -> Option:
    values = (ON, OFF) if name in trimmed else (OFF, ON)
    return Option(name, values, reach, {doubtful: 1} if doubtful == values[1] else {})


def _of_arithmetic(
    start: MbedtlsLibrary, trimmed: Macros, cell: Cell, peer: str
) -> Iterator[Option]:
    def number(name: str, values: Sequence[int]) -> Option:
        return _option(name, start.limits[name], values, Reach.ARITHMETIC)

    curves = curves_of(trimmed)
    if any(curve.endswith("R1") and curve.startswith("SECP") for curve in curves):
        yield _switch("MBEDTLS_ECP_NIST_OPTIM", trimmed, Reach.ARITHMETIC)
    if combed := [curve for curve in curves if not curve.startswith("CURVE")]:
        yield number("MBEDTLS_ECP_FIXED_POINT_OPTIM", (0, 1))
        # The library takes no wider window than this by itself.
        widest = 6 if any(int(curve[-5:-2]) >= 384 for curve in combed) else 5
        yield number("MBEDTLS_ECP_WINDOW_SIZE", range(2, widest + 1))
    suite, has_key = cell.suite, peer == "server" or cell.client_auth == "yes"
    has_secret_power = suite.agreement == "DH" or (has_key and "MBEDTLS_RSA_C" in trimmed)
    if has_secret_power and _hides_its_window(start.source.version):
        yield number("MBEDTLS_MPI_WINDOW_SIZE", range(1, 7))
    # p256-m neither blinds nor signs deterministically, so it gets no key that lasts.
    is_safe = not (has_key and suite.has_certificate and "MBEDTLS_ECDSA_C" in trimmed)
    is_safe = is_safe and not (peer == "server" and suite.has_static_ecdh)
    can_serve = curves == ["SECP256R1"] and "MBEDTLS_ECP_RESTARTABLE" not in trimmed
    if start.source.p256m_sha256 and can_serve:
        if p256m.DRIVER in start.configuration:
            yield Option(P256M, (ON, OFF), Reach.EVERYTHING)
        elif is_safe:
            yield Option(P256M, (OFF, ON), Reach.EVERYTHING, {ON: 1})
    # Never off: constant-time code relies on it to keep the optimiser from adding branches.
    if "MBEDTLS_HAVE_ASM" not in trimmed:
        yield _switch("MBEDTLS_HAVE_ASM", trimmed, Reach.ARITHMETIC)


def _hides_its_window(version: str) -> bool:
    """Before these releases, a window of 3 or less gave the exponent away to a cache attack."""
    numbers = tuple(map(int, version.split(".")))
    return numbers >= (3, 3) or (2, 28, 2) <= numbers < (3,)


def _of_the_rest(trimmed: Macros, cell: Cell) -> Iterator[Option]:
    if "MBEDTLS_AES_C" in trimmed:
        yield _switch(ROM_TABLES, trimmed, doubtful=ON)
        yield _switch("MBEDTLS_AES_FEWER_TABLES", trimmed)
    for digest in ("SHA256", "SHA512"):
        if f"MBEDTLS_{digest}_C" in trimmed:
            yield _switch(f"MBEDTLS_{digest}_SMALLER", trimmed)
    # TLS 1.3 does not build without it.
    if cell.suite.has_certificate and cell.protocol != TLS13:
        yield _switch(KEEP_CERTIFICATE, trimmed, doubtful=OFF)
    for name, reluctance in (
        (IN_BUFFER, {8192: 10, 4096: 11, 2048: 12, 1024: 13}),
        (OUT_BUFFER, {4096: 0, 2048: 1, 1024: 2}),
    ):
        smaller = {str(n): each for n, each in reluctance.items() if n < int(trimmed[name])}
        yield Option(name, (trimmed[name], *smaller), Reach.APART, smaller, is_size=True)


def configured(trimmed: Macros, settings: Mapping[str, str], cell: Cell, source: Source) -> Macros:
    macros = dict(trimmed)
    for name, value in settings.items():
        if value == OFF or name in (OPTIMISATION, P256M):
            macros.pop(name, None)
        else:
            macros[name] = "" if value == ON else value
    # So that the application can ask the peer for small records.
    if int(macros[IN_BUFFER]) < FULL_RECORD_BYTES:
        extension = "RECORD_SIZE_LIMIT" if cell.protocol == TLS13 else "MAX_FRAGMENT_LENGTH"
        macros[f"MBEDTLS_SSL_{extension}"] = ""
    return with_p256m(macros, source) if settings.get(P256M) == ON else macros
