"""ESP-IDF's options for mbedTLS: their defaults, what each needs, and the macros they set.

They are those of 5.5, and then how 4 and 6 differ. Names lack their CONFIG_MBEDTLS_ and MBEDTLS_.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class KconfigOption:
    name: str
    default: bool | int
    needs: tuple[str, ...]  # all of them; `A|B` is either, and `!A` is A turned off
    macros: tuple[str, ...]

    @property
    def full_macros(self) -> list[str]:
        return [name if name.startswith("PSA_WANT_") else f"MBEDTLS_{name}" for name in self.macros]


@dataclass(frozen=True)
class KconfigTable:
    release: str  # whose defaults these are
    options: tuple[KconfigOption, ...]
    # An option that is on turns these on too, whatever the file says of them. Any component's
    # may, so each key lacks only its CONFIG_.
    selects: Mapping[str, str]
    # How the SDK departs from mbedTLS's default, with no option to say otherwise.
    always_on: tuple[str, ...]
    always_off: tuple[str, ...]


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

_P256 = "ECP_C ECDH_C ECP_DP_SECP256R1_ENABLED"
_SIGNED_APPS = ("SECURE_SIGNED_APPS", "SECURE_SIGNED_APPS_NO_SECURE_BOOT", "SECURE_BOOT")
_SELECTS = {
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

# Only with a virtual file system, and no test case stores a key.
_KEY_STORAGE = ("PSA_ITS_FILE_C", "PSA_CRYPTO_STORAGE_C")
_OF_A_PC = ("NET_C", "TIMING_C")
IDF_5 = KconfigTable(
    "5.5",
    OPTIONS,
    _SELECTS,
    always_on=("AES_ROM_TABLES", "DEPRECATED_REMOVED", "NO_PLATFORM_ENTROPY"),
    always_off=(
        "ECP_DP_CURVE448_ENABLED",
        "SSL_DTLS_CONNECTION_ID_COMPAT",
        *_OF_A_PC,
        *_KEY_STORAGE,
    ),
)
IDF_4 = replace(IDF_5, options=OPTIONS + OF_RELEASE_4)


def _wants(name: str, default: bool, needs: str, algorithms: str) -> KconfigOption:
    wanted = tuple(f"PSA_WANT_{each}" for each in algorithms.split())
    return KconfigOption(name, default, tuple(needs.split()), wanted)


def _key_types(kind: str, *more: str) -> str:
    uses = ("BASIC", "IMPORT", "EXPORT", "GENERATE", *more)
    return " ".join(
        [f"KEY_TYPE_{kind}_PUBLIC_KEY", *(f"KEY_TYPE_{kind}_KEY_PAIR_{u}" for u in uses)]
    )


_BLOCK_CIPHER = "AES_C|CAMELLIA_C"
_CURVES_IN_6 = {
    **{f"SECP{bits}R1": f"SECP_R1_{bits}" for bits in (256, 384, 521)},
    **{f"BP{bits}R1": f"BRAINPOOL_P_R1_{bits}" for bits in (256, 384, 512)},
    "SECP256K1": "SECP_K1_256",
    "CURVE25519": "MONTGOMERY_255",
}
GONE_IN_6 = (
    *("BLOWFISH_C", "XTEA_C", "HKDF_C", "POLY1305_C"),
    *(f"ECP_DP_SECP{curve}_ENABLED" for curve in ("192R1", "192K1", "224R1", "224K1")),
    *(f"KEY_EXCHANGE_{name}" for name in ("DHE_PSK", "DHE_RSA", "ECDH_RSA", "ECDH_ECDSA")),
)
# Its menu has these, and mbedTLS 4 reads none of their macros.
IDLE_IN_6 = (
    *("KEY_EXCHANGE_RSA", "KEY_EXCHANGE_RSA_PSK", "DHM_C", "DES_C", "SHA224_C", "BIGNUM_C"),
    *("CIPHER_MODE_XTS", "ECDH_LEGACY_CONTEXT", "ENTROPY_FORCE_SHA256"),
)
_NEW_IN_6 = (
    *_options(" ".join(IDLE_IN_6), OFF, sets=""),
    # The platform.
    *_options("THREADING_C VERSION_C SELF_TEST CTR_DRBG_C HMAC_DRBG_C", ON),
    *_options("THREADING_ALT", OFF, "THREADING_C"),
    *_options("THREADING_PTHREAD", ON, "THREADING_C"),
    *_options("VERSION_FEATURES", OFF),
    *_options("ERROR_STRERROR_DUMMY", OFF, "!ERROR_STRINGS"),
    # Ciphers and hashes.
    _wants("AES_C", ON, "", "KEY_TYPE_AES"),
    *(_wants(f"{n}_C", OFF, "", f"KEY_TYPE_{n}") for n in ("CAMELLIA", "ARIA", "CHACHA20")),
    _wants("CHACHAPOLY_C", OFF, "CHACHA20_C", "ALG_CHACHA20_POLY1305"),
    _wants("GCM_C", ON, f"{_BLOCK_CIPHER}|ARIA_C", "ALG_GCM"),
    _wants("CCM_C", ON, _BLOCK_CIPHER, "ALG_CCM"),
    _wants("CMAC_C", ON, "AES_C|DES_C", "ALG_CMAC"),
    _wants("CIPHER_MODE_CBC", ON, _BLOCK_CIPHER, "ALG_CBC_NO_PADDING ALG_CBC_PKCS7"),
    *(_wants(f"CIPHER_MODE_{n}", ON, _BLOCK_CIPHER, f"ALG_{n}") for n in ("CFB", "CTR", "OFB")),
    *_options("AES_ROM_TABLES MD_C PKCS5_C", ON),
    *_options("AES_FEWER_TABLES AES_ONLY_128_BIT_KEY_LENGTH", OFF),
    *_options("CAMELLIA_SMALL_MEMORY", OFF, "CAMELLIA_C"),
    _wants("MD5_C", ON, "", "ALG_MD5"),
    _wants("RIPEMD160_C", OFF, "", "ALG_RIPEMD160"),
    *(_wants(f"SHA{bits}_C", ON, "", f"ALG_SHA_{bits}") for bits in (1, 384, 512)),
    _wants("SHA256_C", ON, "", "ALG_SHA_256 ALG_SHA_224"),
    _wants("SHA3_C", OFF, "", " ".join(f"ALG_SHA3_{bits}" for bits in (224, 256, 384, 512))),
    *_options("SHA256_SMALLER", OFF, "SHA256_C !HARDWARE_SHA"),
    *_options("SHA512_SMALLER", OFF, "SHA512_C !HARDWARE_SHA"),
    # Public keys.
    _wants("RSA_C", ON, "", _key_types("RSA")),
    _wants("PKCS1_V15", ON, "RSA_C", "ALG_RSA_PKCS1V15_CRYPT ALG_RSA_PKCS1V15_SIGN"),
    _wants("PKCS1_V21", ON, "RSA_C MD_C", "ALG_RSA_OAEP"),
    _wants("ECP_C", ON, "", _key_types("ECC", "DERIVE")),
    *(_wants(f"ECP_DP_{n}_ENABLED", ON, "ECP_C", f"ECC_{psa}") for n, psa in _CURVES_IN_6.items()),
    _wants("ECDH_C", ON, "ECP_C", "ALG_ECDH"),
    _wants("ECDSA_C", ON, "ECDH_C", "ALG_ECDSA"),
    _wants("ECDSA_DETERMINISTIC", ON, "ECP_C", "ALG_DETERMINISTIC_ECDSA"),
    _wants("ECJPAKE_C", OFF, "ECP_C", "ALG_JPAKE ALG_TLS12_ECJPAKE_TO_PMS"),
    *_options("PK_C", ON, "MD_C RSA_C|ECP_C"),
    *_options("PK_PARSE_C", ON, "PK_C ASN1_PARSE_C"),
    *_options("PK_WRITE_C", ON, "PK_C ASN1_WRITE_C"),
    # Certificates.
    *_options("ASN1_PARSE_C ASN1_WRITE_C BASE64_C X509_USE_C", ON),
    *_options("X509_CRT_PARSE_C", ON, "X509_USE_C"),
    *_options("X509_REMOVE_INFO", OFF),
    *_options("X509_CREATE_C", OFF, "PK_WRITE_C"),
    *_options("X509_CRT_WRITE_C X509_CSR_WRITE_C", ON, "X509_CREATE_C"),
    *_options("X509_RSASSA_PSS_SUPPORT", ON, "X509_CRT_PARSE_C|X509_CRL_PARSE_C|X509_CSR_PARSE_C"),
    *_options("PKCS7_C", ON, "PK_PARSE_C X509_CRT_PARSE_C X509_CRL_PARSE_C"),
    # The protocols.
    *_options("SSL_KEEP_PEER_CERTIFICATE", OFF),
    *_options("SSL_CACHE_C SSL_ALL_ALERT_MESSAGES SSL_MAX_FRAGMENT_LENGTH", ON, "TLS_ENABLED"),
    *_options("SSL_SERVER_NAME_INDICATION", ON, "TLS_ENABLED X509_CRT_PARSE_C"),
    *_options("SSL_RECORD_SIZE_LIMIT", OFF, _TLS13),
    *_options("SSL_EARLY_DATA", OFF, "CLIENT_SSL_SESSION_TICKETS SSL_TLS1_3_KEXM_PSK"),
    *_options(
        "SSL_PROTO_DTLS",
        OFF,
        "SSL_PROTO_TLS1_2",
        "{} SSL_DTLS_ANTI_REPLAY SSL_DTLS_HELLO_VERIFY SSL_DTLS_CLIENT_PORT_REUSE",
    ),
    *_options("SSL_COOKIE_C", ON, "SSL_PROTO_DTLS"),
    *_options("SSL_DTLS_SRTP", OFF, "SSL_PROTO_DTLS"),
)
_NOT_AS_IN_5 = {*GONE_IN_6, *(option.name for option in _NEW_IN_6)}
IDF_6 = KconfigTable(
    "6.0.2",
    (*(option for option in OPTIONS if option.name not in _NOT_AS_IN_5), *_NEW_IN_6),
    _SELECTS
    | {
        "ESP_TLS_PSK_VERIFICATION": "PSK_MODES KEY_EXCHANGE_PSK KEY_EXCHANGE_ECDHE_PSK",
        "MBEDTLS_TLS_ENABLED": "SSL_PROTO_TLS1_2 SHA256_C MD_C",
        "MBEDTLS_SSL_PROTO_TLS1_3": "SSL_KEEP_PEER_CERTIFICATE",
        "MBEDTLS_ECDSA_C": "ASN1_PARSE_C ASN1_WRITE_C",
        "MBEDTLS_X509_RSASSA_PSS_SUPPORT": "PKCS1_V21",
        "MBEDTLS_CERTIFICATE_BUNDLE_CROSS_SIGNED_VERIFY": "X509_TRUSTED_CERT_CALLBACK",
        **dict.fromkeys(("MBEDTLS_PEM_PARSE_C", "MBEDTLS_PEM_WRITE_C"), "BASE64_C"),
    },
    always_on=("DEPRECATED_REMOVED", "PSA_ASSUME_EXCLUSIVE_BUFFERS", "PSA_CRYPTO_EXTERNAL_RNG"),
    always_off=("PSA_BUILTIN_GET_ENTROPY", "LMS_C", "AESNI_C", "AESCE_C", *_OF_A_PC, *_KEY_STORAGE),
)
# Until 6.0.2, these set macros of mbedTLS 3 alone, so what they name stays in the build.
IDLE_BEFORE_6_0_2 = (
    *("RSA_C", "ECP_C", "ECDH_C", "ECDSA_C", "ECJPAKE_C"),
    *(f"ECP_DP_{curve}_ENABLED" for curve in _CURVES_IN_6 if curve != "SECP384R1"),
)
EARLY_IDF_6 = replace(
    IDF_6,
    release="6.0",
    options=tuple(
        replace(option, macros=()) if option.name in IDLE_BEFORE_6_0_2 else option
        for option in IDF_6.options
    ),
)
# ESP-IDF 6 builds mbedTLS at a level of its own, the first by default. NONE is the application's.
LIBRARY_OPTIMISATIONS = {"SIZE": "-Os", "PERF": "-O2", "NONE": ""}

# Espressif's own code, which no build here has, by a pattern of its options' names.
NOT_REPRODUCIBLE = {
    "hardware accelerators": r"(ATCA_HW|HARDWARE)_(AES|GCM|MPI|SHA|ECC|ECDSA_(SIGN|VERIFY))"
    r"|TEE_SEC_STG_ECDSA_SIGN|HARDWARE_RSA_DS_PERIPHERAL",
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
    r"|AES_(SOFT_FALLBACK|HW_SMALL_DATA_LEN_OPTIM)|VER_4_X_SUPPORT|COMPILER_OPTIMIZATION_\w+"
)
