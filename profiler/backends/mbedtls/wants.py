"""How mbedTLS 4 is asked for a module: it derives them all from the PSA_WANT_ options.

A least configuration is worked out in modules, for every series, and put into wants last.
"""

from collections.abc import Collection, Mapping

_PAIR_USES = ("BASIC", "IMPORT", "EXPORT")
_CURVES = {
    **{f"SECP{bits}R1": f"SECP_R1_{bits}" for bits in (256, 384, 521)},
    **{f"BP{bits}R1": f"BRAINPOOL_P_R1_{bits}" for bits in (256, 384, 512)},
    "SECP256K1": "SECP_K1_256",
    "CURVE25519": "MONTGOMERY_255",
    "CURVE448": "MONTGOMERY_448",
}
# The first want is the module's own. The rest are what it is of no use to TLS without.
_OF_MODULE: dict[str, tuple[str, ...]] = {
    **{f"{name}_C": (f"KEY_TYPE_{name}",) for name in ("AES", "ARIA", "CAMELLIA", "CHACHA20")},
    **{f"{name}_C": (f"ALG_{name}",) for name in ("GCM", "CCM", "CMAC", "MD5")},
    **{f"SHA{bits}_C": (f"ALG_SHA_{bits}",) for bits in (1, 224, 256, 384, 512)},
    **{f"ECP_DP_{name}_ENABLED": (f"ECC_{want}",) for name, want in _CURVES.items()},
    "CHACHAPOLY_C": ("ALG_CHACHA20_POLY1305",),
    "CIPHER_C": ("ALG_ECB_NO_PADDING",),
    "CIPHER_MODE_CBC": ("ALG_CBC_NO_PADDING",),
    "ECP_C": ("KEY_TYPE_ECC_PUBLIC_KEY", *(f"KEY_TYPE_ECC_KEY_PAIR_{use}" for use in _PAIR_USES)),
    "ECDH_C": ("ALG_ECDH", "KEY_TYPE_ECC_KEY_PAIR_GENERATE"),
    "ECDSA_C": ("ALG_ECDSA",),
    "ECDSA_DETERMINISTIC": ("ALG_DETERMINISTIC_ECDSA",),
    # mbedTLS's checks ask even a client for key pairs, and for RSA's encryption.
    "RSA_C": ("KEY_TYPE_RSA_PUBLIC_KEY", *(f"KEY_TYPE_RSA_KEY_PAIR_{use}" for use in _PAIR_USES)),
    "PKCS1_V15": ("ALG_RSA_PKCS1V15_SIGN", "ALG_RSA_PKCS1V15_CRYPT"),
    "PKCS1_V21": ("ALG_RSA_PSS", "ALG_RSA_OAEP"),
}
# These stay options, and mbedTLS leaves it to the user to want what they call.
_OF_OPTION: dict[str, tuple[str, ...]] = {
    "SSL_TLS_C": ("ALG_HMAC", "KEY_TYPE_HMAC"),
    "SSL_PROTO_TLS1_2": ("ALG_TLS12_PRF",),
    "SSL_PROTO_TLS1_3": ("ALG_HKDF_EXTRACT", "ALG_HKDF_EXPAND"),
    "KEY_EXCHANGE_PSK_ENABLED": ("ALG_TLS12_PSK_TO_MS",),
    "KEY_EXCHANGE_ECDHE_PSK_ENABLED": ("ALG_TLS12_PSK_TO_MS",),
}
_WANTS = {
    f"MBEDTLS_{name}": [f"PSA_WANT_{each}" for each in wants]
    for name, wants in (_OF_MODULE | _OF_OPTION).items()
}
DERIVED = frozenset(f"MBEDTLS_{name}" for name in _OF_MODULE)


def option_for(macro: str) -> str:
    """What turns a module on. Any other macro is its own option."""
    return _WANTS[macro][0] if macro in DERIVED else macro


def modules_of(macros: Collection[str]) -> set[str]:
    """Those that these options ask for."""
    return {module for module in DERIVED if option_for(module) in macros}


def as_wants(macros: Mapping[str, str]) -> dict[str, str]:
    """With wants in the place of the modules, which no header of 4.x may name."""
    wants = {want: "1" for name in macros for want in _WANTS.get(name, ())}
    return {name: value for name, value in macros.items() if name not in DERIVED} | wants
