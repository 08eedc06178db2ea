#include "connection.h"

#include <stddef.h>

#define CA_MODULUS_BITS 2048

#if MBEDTLS_VERSION_MAJOR >= 4
#define ECDSA_OPTION "PSA_WANT_ALG_ECDSA"
#define PKCS1_OPTION "PSA_WANT_ALG_RSA_PKCS1V15_SIGN"
#else
#define ECDSA_OPTION "MBEDTLS_ECDSA_C"
#define PKCS1_OPTION "MBEDTLS_PKCS1_V15"
#endif

/* Each function has a case only for what the build leaves out. */

static const char *missing_protocol(const tlscost_scenario *scenario)
{
    const unsigned protocol = scenario->variant.protocol;
#if !defined(TLSCOST_HAS_TLS13)
    if (protocol == TLSCOST_TLS13) {
        return "TLS 1.3 (MBEDTLS_SSL_PROTO_TLS1_3, from 3.6.1)";
    }
#endif
#if !defined(MBEDTLS_SSL_PROTO_TLS1_2)
    if (protocol != TLSCOST_TLS13) {
        return "TLS 1.2 (MBEDTLS_SSL_PROTO_TLS1_2)";
    }
#endif
#if !defined(TLSCOST_HAS_DTLS)
    if (protocol == TLSCOST_DTLS12) {
        return "DTLS (MBEDTLS_SSL_PROTO_DTLS, from 2.13)";
    }
#endif
#if !defined(TLSCOST_SETS_COOKIES)
    if (protocol == TLSCOST_DTLS12 && scenario->role == TLSCOST_SERVER) {
        return "cookies (MBEDTLS_SSL_COOKIE_C and MBEDTLS_SSL_DTLS_HELLO_VERIFY)";
    }
#endif
    return (protocol == TLSCOST_TLS13) == tlscost_is_tls13_suite(scenario->suite_id)
               ? NULL
               : "the suite in that protocol";
}

static const char *missing_in_tls13(const tlscost_scenario *scenario, const tlscost_needs *needs)
{
    const bool resumes = scenario->variant.resume != TLSCOST_RESUME_NONE;
    if (scenario->variant.protocol != TLSCOST_TLS13) {
        return NULL;
    }
#if !defined(MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_EPHEMERAL_ENABLED)
    if (!needs->psk) {
        return "certificates in TLS 1.3 (MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_EPHEMERAL_ENABLED)";
    }
#endif
#if !defined(MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK_EPHEMERAL_ENABLED)
    if (needs->ecdh && (needs->psk || resumes)) {
        return "MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK_EPHEMERAL_ENABLED";
    }
#endif
#if !defined(MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK_ENABLED)
    if (!needs->ecdh) {
        return "MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK_ENABLED";
    }
#endif
#if !defined(MBEDTLS_ECDSA_C) && !defined(MBEDTLS_PSA_P256M_DRIVER_ENABLED)
    if (needs->key == TLSCOST_KEY_EC) {
        return "ECDSA (" ECDSA_OPTION ")";
    }
#endif
#if !defined(MBEDTLS_X509_RSASSA_PSS_SUPPORT)
    if (needs->key == TLSCOST_KEY_RSA) {
        return "RSA-PSS (MBEDTLS_X509_RSASSA_PSS_SUPPORT)";
    }
#endif
    (void)needs, (void)resumes;
    return scenario->variant.resume == TLSCOST_RESUME_ID ? "session ids in TLS 1.3" : NULL;
}

static const char *missing_resumption(const tlscost_scenario *scenario)
{
    const unsigned kind = scenario->variant.resume;
    const bool is_server = scenario->role == TLSCOST_SERVER;
#if !defined(TLSCOST_CACHES_SESSIONS)
    if (kind == TLSCOST_RESUME_ID && is_server) {
        return "a cache of sessions (MBEDTLS_SSL_CACHE_C)";
    }
#endif
#if !defined(MBEDTLS_SSL_SESSION_TICKETS)
    if (kind == TLSCOST_RESUME_TICKET) {
        return "tickets (MBEDTLS_SSL_SESSION_TICKETS)";
    }
#endif
#if !defined(TLSCOST_ISSUES_TICKETS)
    if (kind == TLSCOST_RESUME_TICKET && is_server) {
        return "tickets (MBEDTLS_SSL_TICKET_C)";
    }
#endif
    (void)kind, (void)is_server;
    return NULL;
}

static const char *missing_setting(const tlscost_scenario *scenario)
{
    const tlscost_variant *variant = &scenario->variant;
#if !defined(MBEDTLS_SSL_DTLS_CONNECTION_ID)
    if (variant->connection_id_bytes != 0) {
        return "connection ids (MBEDTLS_SSL_DTLS_CONNECTION_ID)";
    }
#endif
#if !defined(MBEDTLS_SSL_MAX_FRAGMENT_LENGTH)
    if (variant->max_fragment_bytes != 0) {
        return "MBEDTLS_SSL_MAX_FRAGMENT_LENGTH";
    }
#endif
#if !defined(MBEDTLS_ECP_RESTARTABLE) || !defined(TLSCOST_MANY_STEPS)
    if (variant->restart_operations != 0 && scenario->role == TLSCOST_CLIENT) {
        return "curve operations that pause (MBEDTLS_ECP_RESTARTABLE)";
    }
#endif
    (void)variant;
    return NULL;
}

static const char *missing_curve(const tlscost_scenario *scenario, const tlscost_needs *needs)
{
    const char *group = scenario->variant.group;
    const bool uses_levels = (needs->ecdh && *group == '\0') || needs->key == TLSCOST_KEY_EC;
    if (uses_levels && tlscost_compat_find_curve(scenario->curve) == NULL) {
        return "the level's curve";
    }
    return needs->ecdh && *group != '\0' && tlscost_compat_find_curve(group) == NULL ? "the group"
                                                                                     : NULL;
}

/* What a level's certificates and group need, beside the suite. Nothing is known of the user's. */
static const char *missing_for_level(const tlscost_scenario *scenario, const tlscost_needs *needs)
{
    const size_t most_bits = 8 * (size_t)MBEDTLS_MPI_MAX_SIZE;
    const bool has_levels_group = needs->dh && scenario->variant.group[0] == '\0';
    if (scenario->modulus_bits == 0) {
        return NULL;
    }
    if (((needs->key == TLSCOST_KEY_RSA || has_levels_group) &&
         scenario->modulus_bits > most_bits) ||
        (needs->ca == TLSCOST_KEY_RSA && CA_MODULUS_BITS > most_bits)) {
        return "room for numbers of that size (MBEDTLS_MPI_MAX_SIZE)";
    }
    if (needs->ca == TLSCOST_KEY_EC && tlscost_compat_find_curve("secp256r1") == NULL) {
        return "secp256r1, the curve of every level's CA";
    }
#if !defined(MBEDTLS_SHA256_C)
    if (needs->ca != TLSCOST_KEY_NONE) {
        return "SHA-256, with which every level's CA signs";
    }
#endif
#if !defined(MBEDTLS_PKCS1_V15)
    if (needs->ca == TLSCOST_KEY_RSA) {
        return PKCS1_OPTION ", with which every level's CA signs";
    }
#endif
    return NULL;
}

const char *tlscost_unsupported(const tlscost_scenario *scenario)
{
    tlscost_needs needs = {0};
    const bool has_suite = tlscost_suite_needs(scenario->suite_id, &scenario->variant, &needs);
    const char *const missing[] = {
        missing_protocol(scenario),          has_suite ? NULL : "the suite",
        missing_in_tls13(scenario, &needs),  missing_resumption(scenario),
        missing_setting(scenario),           missing_curve(scenario, &needs),
        missing_for_level(scenario, &needs),
    };
    for (size_t i = 0; i < sizeof missing / sizeof *missing; i++) {
        if (missing[i] != NULL) {
            return missing[i];
        }
    }
    return NULL;
}

const char *tlscost_small_buffer(const mbedtls_ssl_context *ssl, int error)
{
#if defined(MBEDTLS_SSL_IN_CONTENT_LEN)
    /* A record's header is read before the rest. */
    const bool has_header = ssl->in_len != NULL;
    const size_t announced = has_header ? (size_t)ssl->in_len[0] << 8U | ssl->in_len[1] : 0;
    const bool was_refused =
        error == MBEDTLS_ERR_SSL_BAD_INPUT_DATA || error == MBEDTLS_ERR_SSL_INVALID_RECORD;
    if (was_refused && announced > MBEDTLS_SSL_IN_CONTENT_LEN &&
        MBEDTLS_SSL_IN_CONTENT_LEN < TLSCOST_FULL_RECORD_BYTES) {
        return "an input buffer (MBEDTLS_SSL_IN_CONTENT_LEN)";
    }
    bool did_not_fit = error == MBEDTLS_ERR_SSL_BUFFER_TOO_SMALL;
#if defined(MBEDTLS_ERR_SSL_CERTIFICATE_TOO_LARGE)
    did_not_fit = did_not_fit || error == MBEDTLS_ERR_SSL_CERTIFICATE_TOO_LARGE;
#endif
    if (did_not_fit && MBEDTLS_SSL_OUT_CONTENT_LEN < TLSCOST_FULL_RECORD_BYTES) {
        return "an output buffer (MBEDTLS_SSL_OUT_CONTENT_LEN)";
    }
#endif
    (void)ssl, (void)error;
    return NULL;
}
