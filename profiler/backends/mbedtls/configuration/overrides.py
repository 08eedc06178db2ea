"""What must differ from a firmware's configuration, for it to run and be measured here."""

import re
from dataclasses import dataclass

from tlscost.profiler.backends.mbedtls.configuration import p256m
from tlscost.profiler.backends.mbedtls.configuration.header import Macros
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.build.toolchain import Toolchain
from tlscost.tls.levels import PSK_BYTES

_NEEDS_AN_OPERATING_SYSTEM = (
    "FS_IO",
    "NET_C",
    "TIMING_C",
    "PSA_ITS_FILE_C",
    "PSA_CRYPTO_STORAGE_C",
)
_ALLOCATOR, _CLOCK, _ENTROPY = "to meter the heap", "to fix the clock", "to seed randomness"
_KEYS, _OWN_CODE = "to keep keys in RAM", "to use mbedTLS's own code, whose cost differs"
# Each macro that goes, without its prefix, under the reason. The first match counts.
_REPLACED_BY = {
    _ALLOCATOR: r"MEMORY_\w+|PLATFORM_(STD_(CALLOC|FREE|MEM_HDR)|(CALLOC|FREE)_MACRO)",
    _CLOCK: r"PLATFORM_\w*TIME\w*|PRINTF_MS_TIME|TIMING_ALT",
    _ENTROPY: (
        r"ENTROPY_HARDWARE_ALT|\w*NV_SEED\w*|PSA_INJECT_ENTROPY|TEST_NULL_ENTROPY|HAVEGE_C"
        r"|PSA_(BUILTIN|DRIVER)_GET_ENTROPY|ENTROPY_NO_SOURCES_OK"
    ),
    "to run in one thread": r"THREADING_\w+",
    "to use the plain C library": (
        r"PLATFORM_(\w+_(ALT|MACRO)|STD_\w+|NO_STD_FUNCTIONS)|CHECK_PARAMS_ASSERT|ZLIB_SUPPORT"
        r"|CHECK_RETURN|DEPRECATED_WARNING|CHECK_RETURN_WARNING"
    ),
    _KEYS: (
        r"PSA_CRYPTO_(SE_C|SPM|BUILTIN_KEYS|KEY_ID_ENCODES_OWNER|(PLATFORM|STRUCT)_FILE)|PKCS11_C"
    ),
    _OWN_CODE: (
        r"\w+_(ALT|FALLBACK)|PSA_(ACCEL_\w+|CRYPTO_DRIVERS)"
        r"|ECDH_VARIANT_EVEREST_ENABLED|SSL_HW_RECORD_ACCEL|AES_USE_HARDWARE_ONLY"
        r"|SHA\d+_USE_\w+_ONLY"
    ),
}


def why_replaced(name: str) -> str:
    """Empty for a macro that the build keeps."""
    if name.startswith("TF_PSA_CRYPTO_PQCP_"):
        return "to leave out ML-DSA, which its TLS never calls"
    kinds = _REPLACED_BY.items()
    return next((why for why, names in kinds if re.fullmatch(f"MBEDTLS_(?:{names})", name)), "")


@dataclass(frozen=True)
class Overridden:
    macros: Macros
    reasons: dict[str, str]  # of each macro that differs


def override(asked: Macros, source: Source, toolchain: Toolchain) -> Overridden:
    """It adds no cipher, curve or key exchange, and nothing that a handshake's steps would run."""
    macros = dict(asked)
    reasons: dict[str, str] = {}

    def has(name: str) -> bool:
        return f"MBEDTLS_{name}" in macros

    def remove(reason: str, *names: str) -> None:
        for name in names:
            macros.pop(name, None)
            reasons.setdefault(name, reason)

    def add(reason: str, *names: str, value: str = "") -> None:
        for name in (f"MBEDTLS_{each}" for each in names):
            macros[name] = value or asked.get(name, "")
            reasons[name] = reason

    for name in asked:
        if reason := why_replaced(name):
            remove(reason, name)
    if not source.p256m_sha256:
        remove(_OWN_CODE, p256m.DRIVER)
    if toolchain.is_bare:
        names = (f"MBEDTLS_{name}" for name in _NEEDS_AN_OPERATING_SYSTEM)
        remove("to run without an operating system", *names)
    if not has("PSA_ITS_FILE_C"):
        remove(_KEYS, "MBEDTLS_PSA_CRYPTO_STORAGE_C")

    add(_ALLOCATOR, "PLATFORM_C", "PLATFORM_MEMORY")
    if has("HAVE_TIME"):
        add(_CLOCK, "PLATFORM_TIME_ALT")
        if source.is_3:
            add(_CLOCK, "PLATFORM_MS_TIME_ALT")
    if toolchain.is_bare and not source.layout.has_crypto_apart:
        add(_ENTROPY, "NO_PLATFORM_ENTROPY")
    if not has("CTR_DRBG_C"):
        add(_ENTROPY, "HMAC_DRBG_C", "MD_C")
    if has("PSA_CRYPTO_CLIENT"):
        add(_KEYS, "PSA_CRYPTO_C")
    if has("PSA_CRYPTO_C") and (source.is_3 or has("USE_PSA_CRYPTO")):
        add(_ENTROPY, "PSA_CRYPTO_EXTERNAL_RNG")
    if has("X509_CRT_PARSE_C") or has("DHM_C"):
        add("to read PEM in set-up", "PEM_PARSE_C", "BASE64_C", "ASN1_PARSE_C")
    longest_psk = re.fullmatch(r"\(? *(\d+)[uU]? *\)?", macros.get("MBEDTLS_PSK_MAX_LEN", ""))
    if longest_psk and int(longest_psk[1]) < PSK_BYTES:
        add(f"to hold a PSK of {PSK_BYTES} bytes", "PSK_MAX_LEN", value=str(PSK_BYTES))
    return Overridden(macros, {n: r for n, r in reasons.items() if macros.get(n) != asked.get(n)})
