"""The least configuration of mbedTLS that gives one peer one key exchange and one cipher."""

import re

from tlscost.levels import Level
from tlscost.profiler.library import Library
from tlscost.suites import typical_suite

_ALWAYS = (
    *("PLATFORM_C", "SSL_TLS_C", "SSL_PROTO_TLS1_2", "CIPHER_C", "MD_C", "SHA256_C"),
    *("CTR_DRBG_C", "AES_C"),
)
_CERTIFICATES = (
    *("X509_USE_C", "X509_CRT_PARSE_C", "PK_C", "PK_PARSE_C", "OID_C", "ASN1_PARSE_C"),
    *("BIGNUM_C", "PEM_PARSE_C", "BASE64_C"),
)
# What each word of a cipher's name needs.
_CIPHER_PARTS = {
    "GCM": ["GCM_C"],
    "CCM": ["CCM_C"],
    "CBC": ["CIPHER_MODE_CBC"],
    "CAMELLIA": ["CAMELLIA_C"],
    "ARIA": ["ARIA_C"],
    "CHACHA20": ["CHACHA20_C", "POLY1305_C", "CHACHAPOLY_C"],
    "3DES": ["DES_C"],
    "DES": ["DES_C", "ENABLE_WEAK_CIPHERSUITES"],
    "RC4": ["ARC4_C"],
    "NULL": ["CIPHER_NULL_CIPHER", "ENABLE_WEAK_CIPHERSUITES"],
    "MD5": ["MD5_C"],
    "SHA": ["SHA1_C"],
    "SHA384": ["SHA512_C", "SHA384_C"],
}

# Options stay as the measured build has them, so that a size and a cost belong together.
_KEPT = re.compile(
    r"HAVE_(ASM|TIME|TIME_DATE)|PLATFORM_(MEMORY|TIME_ALT|MS_TIME_ALT)|AES_(ROM|FEWER)_TABLES"
    r"|SHA\d+_SMALLER|SSL_(IN|OUT|MAX)_CONTENT_LEN|SSL_(ENCRYPT_THEN_MAC|EXTENDED_MASTER_SECRET)"
)
_KEPT_WITH = {
    "X509_USE_C": re.compile(
        r"SSL_(SERVER_NAME_INDICATION|KEEP_PEER_CERTIFICATE)|X509_CHECK_(EXTENDED_)?KEY_USAGE"
    ),
    "BIGNUM_C": re.compile(r"MPI_(WINDOW|MAX)_SIZE"),
    "ECP_C": re.compile(r"ECP_(NIST_OPTIM|FIXED_POINT_OPTIM|WINDOW_SIZE)|ECDH_LEGACY_CONTEXT"),
    "ECDSA_C": re.compile(r"ECDSA_DETERMINISTIC|HMAC_DRBG_C"),
}


def minimal_config(
    measured: Library, key_exchange: str, peers: tuple[str, ...], level: Level, cipher: str
) -> dict[str, str]:
    """The macros of a whole configuration file, with their values."""
    suite = typical_suite(key_exchange)
    is_ecdsa = "ECDSA" in key_exchange
    needed = {
        *_ALWAYS,
        *({"client": "SSL_CLI_C", "server": "SSL_SRV_C"}[peer] for peer in peers),
        f"KEY_EXCHANGE_{key_exchange.replace('-', '_')}_ENABLED",
        *(macro for word in cipher.split("-") for macro in _CIPHER_PARTS.get(word, [])),
        *_CERTIFICATES * suite.has_certificate,
        *["RSA_C", "PKCS1_V15"] * ("RSA" in key_exchange),
        # Every level's CA has a P-256 key.
        *["ECDSA_C", "ASN1_WRITE_C", "ECP_DP_SECP256R1_ENABLED"] * is_ecdsa,
    }
    if suite.agreement == "ECDH":
        needed |= {"BIGNUM_C", "ECP_C", "ECDH_C", f"ECP_DP_{level.curve.upper()}_ENABLED"}
    if suite.agreement == "DH":
        needed |= {"BIGNUM_C", "DHM_C"}
        needed |= {"ASN1_PARSE_C", "PEM_PARSE_C", "BASE64_C"} if "server" in peers else set()
    in_effect = {name.removeprefix("MBEDTLS_"): v for name, v in measured.configuration.items()}
    patterns = [_KEPT, *(pattern for module, pattern in _KEPT_WITH.items() if module in needed)]
    kept = {name for name in in_effect if any(pattern.fullmatch(name) for pattern in patterns)}
    # Each series knows only some of these names, and refuses the others.
    return {
        f"MBEDTLS_{name}": in_effect[name] for name in sorted((needed | kept) & in_effect.keys())
    }
