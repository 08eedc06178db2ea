#include "connection.h"

#define CA_MODULUS_BITS 2048

/* Each function has a case only for what the build leaves out. */

static const char *missing_protocol(const tlscost_scenario *scenario)
{
    const tlscost_variant *variant = &scenario->variant;
#if !defined(WOLFSSL_TLS13)
    if (tlscost_is_tls13(variant)) {
        return "TLS 1.3 (WOLFSSL_TLS13)";
    }
#endif
#if defined(WOLFSSL_NO_TLS12)
    if (!tlscost_is_tls13(variant)) {
        return "TLS 1.2 (WOLFSSL_NO_TLS12 takes it out)";
    }
#endif
#if !defined(WOLFSSL_DTLS)
    if (tlscost_is_dtls(variant)) {
        return "DTLS (WOLFSSL_DTLS)";
    }
#endif
#if !defined(WOLFSSL_DTLS13)
    if (variant->protocol == TLSCOST_DTLS13) {
        return "DTLS 1.3 (WOLFSSL_DTLS13)";
    }
#endif
#if !defined(WOLFSSL_SEND_HRR_COOKIE)
    if (variant->protocol == TLSCOST_DTLS13 && scenario->role == TLSCOST_SERVER) {
        return "cookies (WOLFSSL_SEND_HRR_COOKIE)";
    }
#endif
    return tlscost_is_tls13(variant) == tlscost_is_tls13_suite(scenario->suite_id)
               ? NULL
               : "the suite in that protocol";
}

/* A suite of TLS 1.3 is in the build whatever key exchanges that has. */
static const char *missing_key_exchange(const tlscost_needs *needs)
{
#if defined(NO_PSK)
    if (needs->psk) {
        return "pre-shared keys (NO_PSK takes them out)";
    }
#endif
#if defined(NO_CERTS)
    if (needs->key != TLSCOST_KEY_NONE) {
        return "certificates (NO_CERTS takes them out)";
    }
#endif
#if defined(NO_RSA)
    if (needs->key == TLSCOST_KEY_RSA) {
        return "RSA (NO_RSA takes it out)";
    }
#endif
#if !defined(HAVE_ECC)
    if (needs->key == TLSCOST_KEY_EC) {
        return "ECDSA (HAVE_ECC)";
    }
#endif
#if !defined(HAVE_SUPPORTED_CURVES)
    if (needs->ecdh) {
        return "a way to offer a group (HAVE_SUPPORTED_CURVES)";
    }
#endif
    (void)needs;
    return NULL;
}

static const char *missing_resumption(const tlscost_scenario *scenario)
{
    const unsigned kind = scenario->variant.resume;
#if defined(NO_SESSION_CACHE)
    if (kind != TLSCOST_RESUME_NONE) {
        return "resumption (NO_SESSION_CACHE takes it out)";
    }
#endif
#if !defined(HAVE_SESSION_TICKET)
    if (kind == TLSCOST_RESUME_TICKET) {
        return "tickets (HAVE_SESSION_TICKET)";
    }
#endif
#if !defined(TLSCOST_ISSUES_TICKETS)
    if (kind == TLSCOST_RESUME_TICKET && scenario->role == TLSCOST_SERVER) {
        return "a server's tickets (WOLFSSL_NO_DEF_TICKET_ENC_CB takes them out)";
    }
#endif
    return kind == TLSCOST_RESUME_ID && tlscost_is_tls13(&scenario->variant)
               ? "session ids in TLS 1.3"
               : NULL;
}

static const char *missing_setting(const tlscost_variant *variant)
{
#if !defined(WOLFSSL_DTLS_CID)
    if (variant->connection_id_bytes != 0) {
        return "connection ids (WOLFSSL_DTLS_CID)";
    }
#else
    if (variant->connection_id_bytes > DTLS_CID_MAX_SIZE) {
        return "room for so long a connection id (DTLS_CID_MAX_SIZE)";
    }
#endif
#if !defined(WOLFSSL_DTLS_MTU)
    if (variant->mtu_bytes != 0) {
        return "a way to set the MTU (WOLFSSL_DTLS_MTU)";
    }
#endif
    if (variant->mtu_bytes > TLSCOST_FULL_RECORD_BYTES) {
        return "an MTU above 16384";
    }
#if !defined(HAVE_MAX_FRAGMENT)
    if (variant->max_fragment_bytes != 0) {
        return "a maximum fragment length (HAVE_MAX_FRAGMENT)";
    }
#endif
    return variant->restart_operations != 0 ? "curve operations that pause" : NULL;
}

static const char *missing_group(const tlscost_scenario *scenario, const tlscost_needs *needs)
{
    const bool is_named = scenario->variant.group[0] != '\0';
    const tlscost_group *group = tlscost_find_group(tlscost_curve_of(scenario));
    /* A remote server chooses its own. */
    if (!needs->ecdh || (scenario->remote != NULL && !is_named)) {
        return NULL;
    }
    if (group == NULL) {
        return is_named ? "the group" : "the level's curve";
    }
    return group->oid == 0 && !tlscost_is_tls13(&scenario->variant) ? "hybrid groups before TLS 1.3"
                                                                    : NULL;
}

static bool has_rsa_of(size_t bits)
{
#if defined(NO_RSA)
    return bits == 0;
#elif defined(WOLFSSL_SP_MATH)
#if !defined(WOLFSSL_SP_NO_2048)
    if (bits == 2048) {
        return true;
    }
#endif
#if defined(WOLFSSL_SP_4096)
    return bits == 4096;
#else
    return bits == 0;
#endif
#else
    return bits >= WOLFSSL_MIN_RSA_BITS && bits <= RSA_MAX_SIZE;
#endif
}

/* What a level's certificates need, beside the suite. Nothing is known of the user's. */
static const char *missing_for_level(const tlscost_scenario *scenario, const tlscost_needs *needs)
{
    if (scenario->modulus_bits == 0 || needs->key == TLSCOST_KEY_NONE) {
        return NULL;
    }
    if (needs->key == TLSCOST_KEY_RSA) {
        return has_rsa_of(scenario->modulus_bits) && has_rsa_of(CA_MODULUS_BITS)
                   ? NULL
                   : "RSA of the level's size (WOLFSSL_SP_MATH has 2048 to 4096 bits at most)";
    }
    if (tlscost_find_group(scenario->curve) == NULL) {
        return "the level's curve";
    }
    return tlscost_find_group("secp256r1") == NULL ? "secp256r1, the curve of every level's CA"
                                                   : NULL;
}

const char *tlscost_unsupported(const tlscost_scenario *scenario)
{
    tlscost_needs needs = {0};
    const char *missing = missing_protocol(scenario);
    if (missing == NULL && !tlscost_suite_needs(scenario->suite_id, &scenario->variant, &needs)) {
        return "the suite";
    }
    missing = missing != NULL ? missing : missing_key_exchange(&needs);
    missing = missing != NULL ? missing : missing_resumption(scenario);
    missing = missing != NULL ? missing : missing_setting(&scenario->variant);
    missing = missing != NULL ? missing : missing_group(scenario, &needs);
    return missing != NULL ? missing : missing_for_level(scenario, &needs);
}
