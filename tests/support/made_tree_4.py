"""A made-up tree with the layout of mbedTLS 4.1. It has options, and no code."""

CRYPTO = "tf-psa-crypto"
TLS_OPTIONS = """\
#define MBEDTLS_SSL_TLS_C
#define MBEDTLS_SSL_CLI_C
#define MBEDTLS_SSL_SRV_C
#define MBEDTLS_DEBUG_C
#define MBEDTLS_KEY_EXCHANGE_PSK_ENABLED
//#define MBEDTLS_SSL_IN_CONTENT_LEN 16384
"""
CRYPTO_OPTIONS = """\
#define PSA_WANT_KEY_TYPE_AES 1
#define PSA_WANT_ALG_GCM 1
#define PSA_WANT_ALG_CCM 1
#define MBEDTLS_PSA_CRYPTO_C
#define MBEDTLS_CTR_DRBG_C
#define MBEDTLS_PSA_BUILTIN_GET_ENTROPY
//#define MBEDTLS_PSA_CRYPTO_EXTERNAL_RNG
//#define MBEDTLS_ECP_WINDOW_SIZE 4
"""
CHECKS = """\
#if defined(MBEDTLS_AES_C)
#  error "MBEDTLS_AES_C is an internal macro."
#endif
#if defined(MBEDTLS_DHM_C)
#  error "MBEDTLS_DHM_C was removed."
#endif
"""
TREE_4 = {
    name: text.encode()
    for name, text in {
        "include/mbedtls/build_info.h": '#define MBEDTLS_VERSION_STRING "4.1.0"\n',
        "include/mbedtls/mbedtls_config.h": TLS_OPTIONS,
        "library/ssl_tls.c": "",
        "library/error.c": "",
        "library/mbedtls_config_check_user.h": CHECKS,
        f"{CRYPTO}/include/{CRYPTO}/build_info.h": "",
        f"{CRYPTO}/include/psa/crypto_config.h": CRYPTO_OPTIONS,
        f"{CRYPTO}/core/psa_crypto.c": "",
        f"{CRYPTO}/core/tf_psa_crypto_config_check_user.h": CHECKS,
        f"{CRYPTO}/dispatch/psa_crypto_driver_wrappers.h": "",
        f"{CRYPTO}/drivers/builtin/src/aes.c": "",
        f"{CRYPTO}/extras/pk.c": "",
        f"{CRYPTO}/platform/platform.c": "",
        f"{CRYPTO}/utilities/pem.c": "",
    }.items()
}


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
