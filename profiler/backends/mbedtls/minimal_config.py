"""The least configuration of mbedTLS that gives one peer one kind of connection."""

import re
from collections.abc import Collection, Iterator

from tlscost.profiler.backends.interface import LeastBuild
from tlscost.profiler.backends.mbedtls import wants
from tlscost.profiler.backends.mbedtls.configuration import p256m
from tlscost.profiler.backends.mbedtls.configuration.macro_flags import documented_options
from tlscost.profiler.backends.mbedtls.library import MbedtlsLibrary
from tlscost.profiler.backends.mbedtls.source import Source
from tlscost.profiler.sweep.scenario import Scenario, credential_parts
from tlscost.store.conditions import RecordOptions
from tlscost.store.footprints import FootprintKey
from tlscost.tls.levels import LEVELS, OWN
from tlscost.tls.protocols import DTLS12, TLS13
from tlscost.tls.suites import typical_suite

_ALWAYS = ("PLATFORM_C", "SSL_TLS_C", "CIPHER_C", "MD_C", "SHA256_C")
_PEERS = {"client": "SSL_CLI_C", "server": "SSL_SRV_C"}
_PEM = ("ASN1_PARSE_C", "PEM_PARSE_C", "BASE64_C")
_CERTIFICATES = ("X509_USE_C", "X509_CRT_PARSE_C", "PK_C", "PK_PARSE_C", "OID_C", "BIGNUM_C", *_PEM)
_TLS13 = ("SSL_PROTO_TLS1_3", "PSA_CRYPTO_C", "HKDF_C", "SSL_KEEP_PEER_CERTIFICATE")
# What each word of a cipher's name needs.
_CIPHER_PARTS: dict[str, Collection[str]] = {
    "AES": ["AES_C"],
    "GCM": ["GCM_C"],
    "CCM": ["CCM_C"],
    "CBC": ["CIPHER_MODE_CBC"],
    "CAMELLIA": ["CAMELLIA_C"],
    "ARIA": ["ARIA_C"],
    "CHACHA20": ["CHACHA20_C", "POLY1305_C", "CHACHAPOLY_C"],
    "3DES": ["DES_C"],
    "DES": ["DES_C", "ENABLE_WEAK_CIPHERSUITES"],
    "RC4": ["ARC4_C"],
    "NULL": ["CIPHER_NULL_CIPHER", "ENABLE_WEAK_CIPHERSUITES", "SSL_NULL_CIPHERSUITES"],
    "MD5": ["MD5_C"],
    "SHA": ["SHA1_C"],
    "SHA384": ["SHA384_C", "SHA512_C"],
}

# Options stay as the measured build has them, so that a size and a cost belong together.
_KEPT_WITH = {
    "SSL_TLS_C": r"HAVE_(ASM|TIME|TIME_DATE|INT32)|PLATFORM_(MEMORY|TIME_ALT|MS_TIME_ALT)"
    r"|AES_(ROM|FEWER)_TABLES|AES_ONLY_128_BIT_KEY_LENGTH|SHA\d+_SMALLER|USE_PSA_CRYPTO"
    r"|NO_\w+_(DIVISION|MULTIPLICATION)|SSL_(IN|OUT|MAX)_CONTENT_LEN|NO_PLATFORM_ENTROPY",
    "GCM_C": r"GCM_LARGE_TABLE",
    "SSL_PROTO_TLS1_2": r"SSL_(ENCRYPT_THEN_MAC|EXTENDED_MASTER_SECRET)",
    "SSL_PROTO_TLS1_3": r"SSL_TLS1_3_COMPATIBILITY_MODE|SSL_RECORD_SIZE_LIMIT",
    "SSL_PROTO_DTLS": r"SSL_DTLS_(ANTI_REPLAY|MAX_BUFFERING)",
    "PSA_CRYPTO_C": r"PSA_(CRYPTO_EXTERNAL_RNG|KEY_STORE_DYNAMIC|KEY_SLOT_COUNT|STATIC_KEY_SLOT\w+"
    r"|ASSUME_EXCLUSIVE_BUFFERS|CRYPTO_RNG_(STRENGTH|HASH)|RNG_RESEED_INTERVAL)",
    "X509_USE_C": r"SSL_(SERVER_NAME_INDICATION|KEEP_PEER_CERTIFICATE)"
    r"|X509_CHECK_(EXTENDED_)?KEY_USAGE",
    "BIGNUM_C": r"MPI_(WINDOW|MAX)_SIZE",
    "RSA_C": r"RSA_NO_CRT",
    "ECP_C": r"ECP_(NIST_OPTIM|FIXED_POINT_OPTIM|WINDOW_SIZE|RESTARTABLE)|ECDH_LEGACY_CONTEXT",
    "ECDSA_C": r"ECDSA_DETERMINISTIC|HMAC_DRBG_C",
}

_RSA = ("RSA_C", "PKCS1_V15")
_PSS = (*_RSA, "PKCS1_V21", "X509_RSASSA_PSS_SUPPORT")
_ECDSA = ("ECDSA_C", "ECP_C", "ASN1_WRITE_C")
_SCHEMES = {"RSA": _RSA, "RSA-PSS": _PSS, "ECDSA": _ECDSA}
# Without its own curve code, 4.x has one byte of room for TLS 1.2's shared secret. No option
# but another key exchange gives it more.
FOR_PREMASTER = "MBEDTLS_KEY_EXCHANGE_PSK_ENABLED"
# TLS 1.3 ties a signature's hash to the key's curve.
TLS13_HASHES = {"secp384r1": "SHA384", "secp521r1": "SHA512"}


def curve_module(name: str) -> str:
    spelled = name.upper().replace("BRAINPOOLP", "BP").replace("X", "CURVE")
    return f"ECP_DP_{spelled}_ENABLED"


def hash_modules(name: str) -> set[str]:
    """2.28 has no module for SHA-224 or SHA-384 alone."""
    return {"SHA384_C", "SHA512_C"} if name == "SHA384" else {f"{name}_C"}


def cipher_modules(cipher: str) -> set[str]:
    return {module for word in cipher.split("-") for module in _CIPHER_PARTS.get(word, [])}


def kept_options(measured: MbedtlsLibrary, modules: Collection[str]) -> set[str]:
    """The build's options that belong with these modules, without their prefix."""
    kept = re.compile("|".join(p for module, p in _KEPT_WITH.items() if module in modules))
    names = set(measured.configuration)
    if measured.source.layout.has_crypto_apart:
        # It refuses a header that names what it works out by itself.
        names &= {*measured.settled.macros, *wants.DERIVED}
    return set(filter(kept.fullmatch, (name.removeprefix("MBEDTLS_") for name in names)))


def minimal_config(
    measured: MbedtlsLibrary, program: FootprintKey, scenario: Scenario
) -> dict[str, str]:
    """The macros of a whole configuration file, with their values."""
    config, source = least_options(measured, program, scenario), measured.source
    if (
        p256m.DRIVER in measured.configuration
        and {"MBEDTLS_PSA_CRYPTO_C", "MBEDTLS_ECP_C"} <= config.keys()
    ):
        has_own_curves = "MBEDTLS_ECP_C" in measured.configuration
        config = config | {p256m.DRIVER: ""} if has_own_curves else with_p256m(config, source)
    return as_written(config, source)


def with_p256m(modules: dict[str, str], source: Source) -> dict[str, str]:
    """In the place of mbedTLS's own code, for a configuration whose one curve is P-256."""
    if not source.layout.has_crypto_apart:
        return p256m.in_place_of_ecp(modules)
    # 4.x drops its code once the driver gives all that is wanted, so this must not be.
    unused = ["MBEDTLS_ECDSA_DETERMINISTIC", wants.option_for("MBEDTLS_ECDSA_DETERMINISTIC")]
    unused += [name for name in modules.keys() - wants.DERIVED if name.startswith("MBEDTLS_ECP_")]
    if "MBEDTLS_CTR_DRBG_C" in modules:
        unused.append("MBEDTLS_HMAC_DRBG_C")
    added = [p256m.DRIVER, *([FOR_PREMASTER] if "MBEDTLS_SSL_PROTO_TLS1_2" in modules else [])]
    return {n: v for n, v in modules.items() if n not in unused} | dict.fromkeys(added, "")


def as_written(modules: dict[str, str], source: Source) -> dict[str, str]:
    """The macros that ask this release for those modules and options."""
    return wants.as_wants(modules) if source.layout.has_crypto_apart else modules


def least_for_connection(
    library: MbedtlsLibrary, program: FootprintKey, scenario: Scenario
) -> LeastBuild:
    least = library.reconfigured(minimal_config(library, program, scenario))
    return LeastBuild(least, least.source_files)


def cipher_shares_code(program: FootprintKey, scenario: Scenario) -> bool:
    return not cipher_modules(program.cipher).isdisjoint(key_modules(scenario, program))


def least_options(
    measured: MbedtlsLibrary, program: FootprintKey, scenario: Scenario
) -> dict[str, str]:
    """With mbedTLS's own code for every curve, and by its modules even in 4.x."""
    in_effect = {name.removeprefix("MBEDTLS_"): v for name, v in measured.configuration.items()}
    needed = {
        *_ALWAYS,
        *key_modules(scenario, program),
        _PEERS[program.peer],
        *cipher_modules(program.cipher),
        *_of_key_exchange(program),
        *_of_protocol(program, scenario.record_options),
        *_of_resumption(program),
        *(("CTR_DRBG_C", "AES_C") if "CTR_DRBG_C" in in_effect else ("HMAC_DRBG_C",)),
    }
    # Each series knows only some of these names, and refuses the others.
    known = set(documented_options(measured.source))
    is_on_psa = measured.source.layout.has_crypto_apart
    if is_on_psa or "USE_PSA_CRYPTO" in in_effect:
        needed.add("PSA_CRYPTO_C")
    names = kept_options(measured, needed)
    if is_on_psa:
        known |= wants.DERIVED
        # TLS no longer calls that layer itself. It still does not link without MD_C.
        needed.remove("CIPHER_C")
    names |= {name for name in needed if f"MBEDTLS_{name}" in known}
    return {f"MBEDTLS_{name}": in_effect.get(name, "") for name in sorted(names)}


def _of_key_exchange(program: FootprintKey) -> set[str]:
    suite = typical_suite(program.key_exchange)
    needed = set(_CERTIFICATES if suite.has_certificate else ())
    if suite.agreement == "ECDH":
        curve = program.group or LEVELS[program.level].curve
        needed |= {"BIGNUM_C", "ECP_C", "ECDH_C", curve_module(curve)}
    if suite.agreement == "DH":
        needed |= {"BIGNUM_C", "DHM_C", *(_PEM if program.peer == "server" else ())}
    return needed


def _of_protocol(program: FootprintKey, record_options: RecordOptions) -> set[str]:
    if program.protocol == TLS13:
        with_psk = "PSK" if program.key_exchange == "PSK" else "PSK_EPHEMERAL"
        has_certificate = "PSK" not in program.key_exchange
        modes = ["EPHEMERAL"] if has_certificate else []
        if not has_certificate or program.resume != "none":
            modes.append(with_psk)
        return {*_TLS13, *(f"SSL_TLS1_3_KEY_EXCHANGE_MODE_{mode}_ENABLED" for mode in modes)}
    needed = {"SSL_PROTO_TLS1_2", f"KEY_EXCHANGE_{program.key_exchange.replace('-', '_')}_ENABLED"}
    if record_options.max_fragment_bytes:
        needed.add("SSL_MAX_FRAGMENT_LENGTH")
    if program.protocol == DTLS12:
        needed |= {"SSL_PROTO_DTLS", "SSL_DTLS_HELLO_VERIFY"}
        if program.peer == "server":
            needed.add("SSL_COOKIE_C")
        if record_options.connection_id_bytes:
            needed.add("SSL_DTLS_CONNECTION_ID")
    return needed


def _of_resumption(program: FootprintKey) -> list[str]:
    if program.issues_tickets:
        return ["SSL_SESSION_TICKETS", "SSL_TICKET_C", "AES_C", "GCM_C"]
    if program.resume == "ticket":
        return ["SSL_SESSION_TICKETS"]
    return ["SSL_CACHE_C"] if (program.peer, program.resume) == ("server", "id") else []


def key_modules(scenario: Scenario, program: FootprintKey) -> frozenset[str]:
    """Those that one peer needs to read its certificates, and to sign or verify."""
    suite = scenario.cell.suite
    # A cipher's carrier has a pre-shared key, whatever the test case has.
    if not typical_suite(program.key_exchange).has_certificate:
        return frozenset()
    is_tls13, level = scenario.cell.protocol == TLS13, scenario.credentials.level
    modules = set(_ECDSA if suite.is_ecdsa else _PSS if is_tls13 else _RSA)
    if level.name == OWN:
        return frozenset(modules.union(*_of_own_certificates(scenario, program.peer)))
    is_mixed = scenario.has_mixed_keys and program.client_auth == "yes"
    if is_mixed:
        modules.update(_ECDSA, _PSS if is_tls13 else _RSA)
    if suite.has_ec_key or is_mixed:
        modules |= _of_curve(level.curve, signs_tls13=is_tls13)
    # Every level's CA has a P-256 key.
    return frozenset(modules | {curve_module("secp256r1")} if "ECDSA_C" in modules else modules)


def _of_curve(name: str, *, signs_tls13: bool) -> set[str]:
    digest = TLS13_HASHES.get(name) if signs_tls13 else None
    return {"ECP_C", curve_module(name), *(hash_modules(digest) if digest else ())}


def _of_own_certificates(scenario: Scenario, peer: str) -> Iterator[set[str]]:
    """mbedTLS cannot even parse a certificate whose key or signature it has no module for."""
    # These take a while to import, and most runs do without them.
    from cryptography.x509 import load_pem_x509_certificates

    from tlscost.profiler.credentials.certificate import describe

    server_ca, server_chain, *_, client_ca, client_chain, _ = credential_parts(scenario)
    trusted = server_ca if peer == "client" else client_ca
    server_signs = scenario.cell.suite.forward_secrecy
    for text, leaf_signs in ((trusted, False), (server_chain, server_signs), (client_chain, True)):
        for place, each in enumerate(load_pem_x509_certificates(text) if text else []):
            described = describe(each)
            key = described.key
            scheme, _, digest = described.signature.partition(" with ")
            yield {*_SCHEMES.get(scheme, ()), *hash_modules(digest)}
            signs = leaf_signs and place == 0
            signs_tls13 = signs and scenario.cell.protocol == TLS13
            if key.startswith("RSA"):
                yield set(_PSS if signs_tls13 else _RSA)
            else:
                yield {*_of_curve(key, signs_tls13=signs_tls13), *(_ECDSA if signs else ())}
