"""ESP-IDF 5.5's options for mbedTLS: their defaults, what each needs, and the macros they set.

Names lack their CONFIG_MBEDTLS_ and MBEDTLS_. An option comes after those that it needs.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class KconfigOption:
    name: str
    default: bool | int
    needs: tuple[str, ...]  # all of them; `A|B` is either
    macros: tuple[str, ...]


def _options(names: str, default: int, needs: str = "", sets: str = "{}") -> list[KconfigOption]:
    return [
        KconfigOption(name, default, tuple(needs.split()), tuple(sets.format(name).split()))
        for name in names.split()
    ]


def _key_exchange(name: str, default: bool, needs: str) -> list[KconfigOption]:
    return _options(f"KEY_EXCHANGE_{name}", default, f"TLS_ENABLED {needs}", "{}_ENABLED")


ON, OFF = True, False
_AEAD = "GCM_C|CCM_C|CHACHAPOLY_C"
_EC = "KEY_EXCHANGE_ELLIPTIC_CURVE ECDH_C"
_TLS13, _CID = "SSL_PROTO_TLS1_3", "SSL_DTLS_CONNECTION_ID"
_DTLS_PARTS = ("ANTI_REPLAY", "HELLO_VERIFY", "SRTP", "CLIENT_PORT_REUSE", "BADMAC_LIMIT")
OTHER_CURVES = tuple(
    f"ECP_DP_{curve}_ENABLED"
    for curve in (
        *("SECP192R1", "SECP224R1", "SECP384R1", "SECP521R1", "SECP192K1", "SECP224K1"),
        *("SECP256K1", "BP256R1", "BP384R1", "BP512R1", "CURVE25519"),
    )
)

OPTIONS = (
    # The platform.
    *_options("HAVE_TIME FS_IO", ON),
    *_options("HAVE_TIME_DATE PLATFORM_TIME_ALT", OFF, "HAVE_TIME"),
    *_options("THREADING_C", OFF),
    *_options("THREADING_ALT", ON, "THREADING_C"),
    *_options("THREADING_PTHREAD", OFF, "THREADING_C"),
    *_options("DEBUG", OFF, sets="DEBUG_C"),
    *_options("ERROR_STRINGS", ON, sets="ERROR_C"),
    # Ciphers and hashes.
    *_options("AES_C SHA1_C", ON),
    *_options("SHA512_C", ON, sets="SHA512_C SHA384_C"),
    *_options("CAMELLIA_C DES_C BLOWFISH_C XTEA_C CHACHA20_C POLY1305_C", OFF),
    *_options("SHA3_C RIPEMD160_C HKDF_C", OFF),
    *_options("CCM_C GCM_C", ON, "AES_C|CAMELLIA_C"),
    *_options("CMAC_C", OFF, "AES_C|DES_C"),
    *_options("NIST_KW_C", OFF, "AES_C"),
    *_options("CHACHAPOLY_C", OFF, "CHACHA20_C POLY1305_C"),
    # Public keys.
    *_options("ECP_C ECDSA_DETERMINISTIC", ON),
    *_options("DHM_C", OFF),
    *_options(" ".join(("ECP_DP_SECP256R1_ENABLED", *OTHER_CURVES)), ON, "ECP_C"),
    *_options("ECDH_C ECP_NIST_OPTIM PK_PARSE_EC_EXTENDED PK_PARSE_EC_COMPRESSED", ON, "ECP_C"),
    *_options("ECJPAKE_C ECP_RESTARTABLE ECP_FIXED_POINT_OPTIM", OFF, "ECP_C"),
    *_options("ECDSA_C", ON, "ECDH_C"),
    *_options("ECDH_LEGACY_CONTEXT", OFF, "ECDH_C ECP_RESTARTABLE"),
    # Certificates.
    *_options("PEM_PARSE_C PEM_WRITE_C X509_CRL_PARSE_C X509_CSR_PARSE_C", ON),
    *_options("PKCS7_C", ON, "X509_CRL_PARSE_C"),
    *_options("X509_TRUSTED_CERT_CALLBACK", OFF, sets="X509_TRUSTED_CERTIFICATE_CALLBACK"),
    *_options("ALLOW_WEAK_CERTIFICATE_VERIFICATION", OFF, sets="SSL_CLI_{}_WITHOUT_HOSTNAME"),
    # The protocols.
    *_options("TLS_CLIENT", OFF, sets="SSL_CLI_C"),
    *_options("TLS_SERVER", OFF, sets="SSL_SRV_C"),
    *_options(
        "TLS_ENABLED",
        ON,
        "TLS_CLIENT|TLS_SERVER",
        "SSL_TLS_C SSL_ENCRYPT_THEN_MAC SSL_EXTENDED_MASTER_SECRET",
    ),
    *_options("SSL_KEEP_PEER_CERTIFICATE", ON),
    *_options("SSL_PROTO_TLS1_2 SSL_ALPN", ON, "TLS_ENABLED"),
    *_options("SSL_KEYING_MATERIAL_EXPORT", OFF, "TLS_ENABLED"),
    *_options("SSL_RENEGOTIATION", ON, "SSL_PROTO_TLS1_2"),
    *_options("SSL_CONTEXT_SERIALIZATION", OFF, _AEAD),
    *_options("CLIENT_SSL_SESSION_TICKETS", ON, "TLS_ENABLED", "SSL_SESSION_TICKETS"),
    *_options("SERVER_SSL_SESSION_TICKETS", ON, f"TLS_ENABLED {_AEAD}", "SSL_TICKET_C"),
    *_options(_TLS13, OFF, "TLS_ENABLED SSL_KEEP_PEER_CERTIFICATE"),
    *_options("SSL_TLS1_3_COMPATIBILITY_MODE", ON, _TLS13),
    *(
        KconfigOption(
            f"SSL_TLS1_3_KEXM_{mode}",
            ON,
            (_TLS13,),
            (f"SSL_TLS1_3_KEY_EXCHANGE_MODE_{mode}_ENABLED",),
        )
        for mode in ("PSK", "EPHEMERAL", "PSK_EPHEMERAL")
    ),
    *_options(
        "SSL_PROTO_DTLS",
        OFF,
        "SSL_PROTO_TLS1_2",
        " ".join(["{}", *(f"SSL_DTLS_{part}" for part in _DTLS_PARTS)]),
    ),
    *_options("SSL_DTLS_SRTP", OFF, "SSL_PROTO_DTLS", ""),
    *_options(_CID, OFF, "SSL_PROTO_DTLS"),
    *_options("SSL_CID_IN_LEN_MAX SSL_CID_OUT_LEN_MAX", 32, _CID),
    *_options(
        "SSL_CID_PADDING_GRANULARITY", 16, f"{_TLS13}|{_CID}", "SSL_CID_TLS1_3_PADDING_GRANULARITY"
    ),
    # Key exchanges.
    *_options("PSK_MODES", OFF, sets=""),
    *_options("KEY_EXCHANGE_ELLIPTIC_CURVE", ON, "ECP_C", ""),
    *_key_exchange("PSK", OFF, "PSK_MODES"),
    *_key_exchange("DHE_PSK", ON, "PSK_MODES DHM_C"),
    *_key_exchange("ECDHE_PSK", ON, "PSK_MODES ECDH_C"),
    *_key_exchange("RSA_PSK", ON, "PSK_MODES"),
    *_key_exchange("RSA", ON, ""),
    *_key_exchange("DHE_RSA", ON, "DHM_C"),
    *_key_exchange("ECDHE_RSA", ON, _EC),
    *_key_exchange("ECDH_RSA", ON, _EC),
    *_key_exchange("ECDHE_ECDSA", ON, f"{_EC} ECDSA_C"),
    *_key_exchange("ECDH_ECDSA", ON, f"{_EC} ECDSA_C"),
    *_key_exchange("ECJPAKE", OFF, "ECJPAKE_C ECP_DP_SECP256R1_ENABLED"),
    # Record buffers.
    *_options("SSL_VARIABLE_BUFFER_LENGTH", OFF),
    *_options("ASYMMETRIC_CONTENT_LEN", ON, sets=""),
    *_options("SSL_IN_CONTENT_LEN", 16384, "ASYMMETRIC_CONTENT_LEN"),
    *_options("SSL_OUT_CONTENT_LEN", 4096, "ASYMMETRIC_CONTENT_LEN"),
    *_options("SSL_MAX_CONTENT_LEN", 16384, sets=""),
)

# Only ESP-IDF 4 has these, so any of them tells that a file is for mbedTLS 2.28.
OF_RELEASE_4 = (
    *_options("SSL_PROTO_SSL3", OFF, "TLS_ENABLED", "{} SSL_CBC_RECORD_SPLITTING"),
    *_options("SSL_PROTO_TLS1", ON, "TLS_ENABLED", "{} SSL_CBC_RECORD_SPLITTING"),
    *_options("SSL_PROTO_TLS1_1", ON, "TLS_ENABLED"),
    *_options("X509_CHECK_KEY_USAGE X509_CHECK_EXTENDED_KEY_USAGE", ON, "TLS_ENABLED"),
    *_options("RC4_DISABLED", ON, sets="REMOVE_ARC4_CIPHERSUITES"),
    *_options("RC4_ENABLED_NO_DEFAULT", OFF, sets="ARC4_C REMOVE_ARC4_CIPHERSUITES"),
    *_options("RC4_ENABLED", OFF, sets="ARC4_C"),
)
# It has no option for these, and leaves them on.
ON_IN_RELEASE_4 = ("ECP_FIXED_POINT_OPTIM", "DHM_C")

# An option that is on turns these on too, whatever the file says of them. Any component's may, so
# each key lacks only its CONFIG_.
_P256 = "ECP_C ECDH_C ECP_DP_SECP256R1_ENABLED"
_SIGNED_APPS = ("SECURE_SIGNED_APPS", "SECURE_SIGNED_APPS_NO_SECURE_BOOT", "SECURE_BOOT")
SELECTS = {
    "ESP_TLS_PSK_VERIFICATION": "PSK_MODES KEY_EXCHANGE_PSK KEY_EXCHANGE_DHE_PSK "
    "KEY_EXCHANGE_ECDHE_PSK KEY_EXCHANGE_RSA_PSK",
    "ESP_WIFI_MBEDTLS_CRYPTO": f"AES_C CMAC_C ECDSA_C {_P256}",
    "ESP_WIFI_EAP_TLS1_3": _TLS13,
    **dict.fromkeys(_SIGNED_APPS, f"ECDSA_C {_P256}"),
    "BT_NIMBLE_CRYPTO_STACK_MBEDTLS": "CMAC_C",
    "BT_SMP_CRYPTO_STACK_MBEDTLS": f"AES_C CMAC_C {_P256}",
    "MBEDTLS_USE_CRYPTO_ROM_IMPL": "SHA512_C AES_C CCM_C CMAC_C ECP_RESTARTABLE THREADING_C",
    "MBEDTLS_SSL_PROTO_TLS1_3": "HKDF_C",
    "MBEDTLS_ECP_RESTARTABLE": "ECDH_LEGACY_CONTEXT",
    "MBEDTLS_DYNAMIC_BUFFER": "ASYMMETRIC_CONTENT_LEN",
}
# One of these holds, and the first by default.
ROLES = {
    "TLS_SERVER_AND_CLIENT": ("TLS_CLIENT", "TLS_SERVER"),
    "TLS_CLIENT_ONLY": ("TLS_CLIENT",),
    "TLS_SERVER_ONLY": ("TLS_SERVER",),
    "TLS_DISABLED": (),
}
# After CONFIG_COMPILER_OPTIMIZATION_, with the names of earlier releases. The first by default.
OPTIMISATIONS = {
    **dict.fromkeys(("DEBUG", "DEFAULT", "LEVEL_DEBUG"), "-Og"),
    **dict.fromkeys(("SIZE", "LEVEL_RELEASE"), "-Os"),
    "PERF": "-O2",
    "NONE": "-O0",
}

# How the SDK departs from mbedTLS's default, with no option to say otherwise.
ALWAYS_ON = ("AES_ROM_TABLES", "DEPRECATED_REMOVED", "NO_PLATFORM_ENTROPY")
ALWAYS_OFF = (
    *("ECP_DP_CURVE448_ENABLED", "NET_C", "TIMING_C", "SSL_DTLS_CONNECTION_ID_COMPAT"),
    # Only with a virtual file system, and no test case stores a key.
    *("PSA_ITS_FILE_C", "PSA_CRYPTO_STORAGE_C"),
)

# Espressif's own code, which no build here has, by a pattern of its options' names.
NOT_REPRODUCIBLE = {
    "hardware accelerators": r"(ATCA_HW|HARDWARE)_(AES|GCM|MPI|SHA|ECC|ECDSA_(SIGN|VERIFY))"
    r"|TEE_SEC_STG_ECDSA_SIGN",
    "code in ROM": r"ROM_MD5|USE_CRYPTO_ROM_IMPL",
    "dynamic buffers": r"DYNAMIC_\w+",
    "the certificate bundle": r"(CUSTOM_)?CERTIFICATE_BUNDLE",
    "another kind of RAM": r"(EXTERNAL|CUSTOM|IRAM_8BIT)_MEM_ALLOC",
}
# Those of them that a file of defaults leaves on, in every chip that has the hardware.
ON_UNLESS_SET = ("HARDWARE_AES", "HARDWARE_MPI", "HARDWARE_SHA", "ROM_MD5", "CERTIFICATE_BUNDLE")
# These only tune the above, or make no difference to the library.
DETAILS = (
    r"(INTERNAL|DEFAULT)_MEM_ALLOC|DEBUG_LEVEL\w*|(CUSTOM_)?CERTIFICATE_BUNDLE_\w+"
    r"|(AES|MPI)_(USE_INTERRUPT|INTERRUPT_LEVEL)|AES_USE_PSEUDO_ROUND_FUNC\w*"
    r"|GCM_SUPPORT_NON_AES_CIPHER|LARGE_KEY_SOFTWARE_MPI|ECC_OTHER_CURVES_SOFT_FALLBACK"
    r"|HARDWARE_ECDSA_SIGN_\w+_CM|USE_CRYPTO_ROM_IMPL_BOOTLOADER"
)
