"""Takes out of a configuration what one connection does not use, and leaves every safeguard in."""

import re

from tlscost.profiler.backends.mbedtls import wants
from tlscost.profiler.backends.mbedtls.configuration import p256m
from tlscost.profiler.backends.mbedtls.configuration.header import Macros
from tlscost.profiler.backends.mbedtls.configuration.macro_flags import documented_options
from tlscost.profiler.backends.mbedtls.configuration.settle import MACRO_OF_PEER
from tlscost.profiler.backends.mbedtls.library import MbedtlsLibrary
from tlscost.profiler.backends.mbedtls.minimal_config import least_options
from tlscost.profiler.sweep.scenario import Scenario
from tlscost.store.footprints import FootprintKey

# Beside those that a footprint keeps: the checks and limits that go with each module.
_SAFEGUARDS = {
    "SSL_TLS_C": r"CHECK_PARAMS|DEPRECATED_REMOVED|PSK_MAX_LEN|SSL_CID_TLS1_3_PADDING_GRANULARITY"
    r"|(CTR|HMAC)_DRBG_(ENTROPY_LEN|RESEED_INTERVAL|MAX_\w+)",
    "X509_USE_C": r"X509_(CRL_PARSE_C|MAX_INTERMEDIATE_CA|REMOVE_INFO)",
    "SSL_PROTO_TLS1_2": r"SSL_FALLBACK_SCSV",
    "SSL_PROTO_DTLS": r"SSL_(DTLS_BADMAC_LIMIT|COOKIE_TIMEOUT|CID_\w+)",
    # Without it, a server ignores a client that restarts and uses the same port.
    "SSL_COOKIE_C": r"SSL_DTLS_CLIENT_PORT_REUSE",
    "SSL_SESSION_TICKETS": r"SSL_(DEFAULT_TICKET_LIFETIME|TLS1_3_TICKET_\w+)",
    "SSL_CACHE_C": r"SSL_CACHE_DEFAULT_\w+",
}
# The harness adds these again by itself. In firmware they would only ask for more set-up.
_FOR_THE_HARNESS = ("PLATFORM_MEMORY", "PLATFORM_TIME_ALT", "NO_PLATFORM_ENTROPY")
_CRYPTO_VERSION = "TF_PSA_CRYPTO_CONFIG_VERSION"
# What goes with the choice of a suite, a group and certificates.
_ALGORITHMS = re.compile(
    r"MBEDTLS_(KEY_EXCHANGE_\w+|SSL_TLS1_3_KEY_EXCHANGE_\w+|CIPHER_\w+|(EC[DJP]|RSA|MPI_)\w*"
    r"|(AES|SHA\d|CAMELLIA|GCM|PKCS1_|MD\d|PSA_P256M)\w*|ENABLE_WEAK_CIPHERSUITES|GENPRIME"
    r"|(REMOVE_\w+|SSL_NULL)_CIPHERSUITES|X509_RSASSA_PSS_SUPPORT|(ARC4|ARIA|BIGNUM|BLOWFISH|CCM|CHACHA20"
    r"|CHACHAPOLY|CMAC|DES|DHM|HKDF|HMAC_DRBG|LMS|NIST_KW|PADLOCK|POLY1305|RIPEMD160|XTEA)_C)"
    r"|PSA_WANT_\w+"
)


def trim(start: MbedtlsLibrary, scenario: Scenario, peer: str) -> Macros:
    """By modules, and with mbedTLS's own curve code. What the user set by --define stays."""
    macros = least_options(start, FootprintKey.of(scenario.cell, peer), scenario)
    kept = "|".join(text for module, text in _SAFEGUARDS.items() if f"MBEDTLS_{module}" in macros)
    macros |= {
        n: v for n, v in start.settled.macros.items() if re.fullmatch(f"MBEDTLS_({kept})", n)
    }
    for name in _FOR_THE_HARNESS:
        macros.pop(f"MBEDTLS_{name}", None)
    if not start.toolchain.is_bare:
        macros.pop("MBEDTLS_PLATFORM_MS_TIME_ALT", None)
    chosen_here = (p256m.DRIVER, *MACRO_OF_PEER.values())
    macros |= {name: value for name, value in start.preset.defines if name not in chosen_here}
    if start.source.layout.has_crypto_apart:
        macros |= dict.fromkeys(wants.modules_of(macros), "")
        if version := documented_options(start.source).get(_CRYPTO_VERSION):
            macros[_CRYPTO_VERSION] = version
    if "MBEDTLS_ECP_C" in macros.keys() - start.configuration.keys():
        # A start on p256-m alone is weighed against that code as upstream has it.
        macros["MBEDTLS_ECP_NIST_OPTIM"] = ""
    if "MBEDTLS_ENTROPY_C" in macros and start.toolchain.is_bare:
        macros["MBEDTLS_NO_PLATFORM_ENTROPY"] = ""
    # Each buffer by its own name, so that each can change alone.
    macros.pop("MBEDTLS_SSL_MAX_CONTENT_LEN", None)
    for way in ("IN", "OUT"):
        macros[f"MBEDTLS_SSL_{way}_CONTENT_LEN"] = str(start.buffer_bytes(way))
    macros["MBEDTLS_SSL_CIPHERSUITES"] = scenario.cell.suite.macro
    if "MBEDTLS_CONFIG_VERSION" in documented_options(start.source):
        major, minor = start.source.series
        macros["MBEDTLS_CONFIG_VERSION"] = f"0x{major:02x}{minor:02x}0000"
    return macros


def options_of(start: MbedtlsLibrary) -> set[str]:
    """What the user's firmware would have without tuning."""
    settled = start.settled
    options = set(settled.macros)
    if start.toolchain.is_bare and not start.is_users:
        # The defaults that an emulated core has no room or system for, such as error strings.
        left_out = set(start.changed_for_target) - start.configuration.keys()
        options |= left_out.intersection(documented_options(start.source))
    # Not what the harness set, nor the size that each buffer now has by its own name.
    moot = {name for names in settled.overridden.values() for name in names}
    moot |= {f"MBEDTLS_{name}" for name in (*_FOR_THE_HARNESS, "PLATFORM_MS_TIME_ALT")}
    return options - moot - {"MBEDTLS_SSL_MAX_CONTENT_LEN", "MBEDTLS_PSA_CRYPTO_EXTERNAL_RNG"}


def removed(options: set[str], macros: Macros) -> tuple[list[str], list[str]]:
    """The features and the algorithms that `macros` lack. An unknown option is a feature."""
    gone = sorted(options - macros.keys())
    algorithms = list(filter(_ALGORITHMS.fullmatch, gone))
    return [name for name in gone if name not in algorithms], algorithms


def curves_of(macros: Macros) -> list[str]:
    found = (re.fullmatch(r"MBEDTLS_ECP_DP_(\w+)_ENABLED", name) for name in macros)
    return [match[1] for match in found if match]
