"""Puts p256-m, a driver of PSA's in mbedTLS 3.6, in the place of the library's own curve code."""

import re

from tlscost.profiler.backends.mbedtls.configuration.header import Macros

DRIVER = "MBEDTLS_PSA_P256M_DRIVER_ENABLED"

_SWITCHES = ("PSA_CRYPTO_C", "PSA_CRYPTO_CONFIG", "PSA_CRYPTO_EXTERNAL_RNG", "USE_PSA_CRYPTO")
# 3.6 derives the first two from its own curve modules alone. Without them a client of TLS 1.2
# names no curve, and has one byte of room for the shared secret.
_FOR_TLS12 = ("SSL_TLS1_2_SOME_ECC", "ECP_LIGHT", "BIGNUM_C", "ECP_DP_SECP256R1_ENABLED")
_REPLACED = re.compile(r"MBEDTLS_(ECP|ECDH|ECDSA)_\w+")
_PAIR_USES = ("BASIC", "IMPORT", "EXPORT", "GENERATE")
# Only under PSA's own configuration does a driver replace code, and that must ask for all that
# the modules gave. It takes over hashes by itself.
_WANTED_FOR = {
    "SSL_TLS_C": "ALG_HMAC KEY_TYPE_HMAC KEY_TYPE_DERIVE KEY_TYPE_RAW_DATA",
    "SSL_PROTO_TLS1_2": "ALG_TLS12_PRF",
    "KEY_EXCHANGE_ECDHE_PSK_ENABLED": "ALG_TLS12_PSK_TO_MS",
    "SSL_PROTO_TLS1_3": "ALG_HKDF_EXTRACT ALG_HKDF_EXPAND",
    "ECP_C": "ECC_SECP_R1_256 KEY_TYPE_ECC_PUBLIC_KEY "
    + " ".join(f"KEY_TYPE_ECC_KEY_PAIR_{use}" for use in _PAIR_USES),
    "ECDH_C": "ALG_ECDH",
    "ECDSA_C": "ALG_ECDSA",
    "RSA_C": "KEY_TYPE_RSA_PUBLIC_KEY "
    + " ".join(f"KEY_TYPE_RSA_KEY_PAIR_{use}" for use in _PAIR_USES[:3]),
    "PKCS1_V15": "ALG_RSA_PKCS1V15_SIGN ALG_RSA_PKCS1V15_CRYPT",
    "PKCS1_V21": "ALG_RSA_PSS",
    **{f"{name}_C": f"KEY_TYPE_{name}" for name in ("AES", "ARIA", "CAMELLIA", "CHACHA20")},
    **{f"{name}_C": f"ALG_{name}" for name in ("GCM", "CCM")},
    "CHACHAPOLY_C": "ALG_CHACHA20_POLY1305",
    "CIPHER_MODE_CBC": "ALG_CBC_NO_PADDING",
}


def in_place_of_ecp(macros: Macros) -> Macros:
    """For a configuration whose one curve is P-256."""

    def has(name: str) -> bool:
        return f"MBEDTLS_{name}" in macros

    wanted = [want for name, wants in _WANTED_FOR.items() if has(name) for want in wants.split()]
    unused = [] if has("RSA_C") or has("DHM_C") else ["MBEDTLS_BIGNUM_C"]
    if has("CTR_DRBG_C"):
        unused.append("MBEDTLS_HMAC_DRBG_C")
    switches = [*_SWITCHES, *_FOR_TLS12] if has("SSL_PROTO_TLS1_2") else _SWITCHES
    return {
        **{n: v for n, v in macros.items() if not _REPLACED.fullmatch(n) and n not in unused},
        **dict.fromkeys((DRIVER, *(f"MBEDTLS_{name}" for name in switches)), ""),
        **{f"PSA_WANT_{name}": "1" for name in wanted},
    }
