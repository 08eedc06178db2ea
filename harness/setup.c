#include "setup.h"

#include "peer.h"
#include "transport.h"

#include <mbedtls/aes.h>

/* A build may hold one peer, and one key exchange. */
#if defined(MBEDTLS_KEY_EXCHANGE_PSK_ENABLED) || defined(MBEDTLS_KEY_EXCHANGE_RSA_PSK_ENABLED) ||  \
    defined(MBEDTLS_KEY_EXCHANGE_DHE_PSK_ENABLED) ||                                               \
    defined(MBEDTLS_KEY_EXCHANGE_ECDHE_PSK_ENABLED)
#define LOADS_PSK
#endif
#if defined(MBEDTLS_SSL_CLI_C) && defined(MBEDTLS_X509_CRT_PARSE_C)
#define TRUSTS_CA
#endif
#if defined(MBEDTLS_SSL_SRV_C) && defined(MBEDTLS_X509_CRT_PARSE_C)
#define LOADS_CERTIFICATE
#endif
#if defined(MBEDTLS_SSL_SRV_C) && defined(MBEDTLS_DHM_C)
#define LOADS_DH_GROUP
#endif

int tlscost_prepare_library(void)
{
    static const unsigned char KEY[16] = {0};
    mbedtls_aes_context aes;
    mbedtls_aes_init(&aes);
    const int result = mbedtls_aes_setkey_enc(&aes, KEY, 8 * sizeof KEY);
    mbedtls_aes_free(&aes);
    (void)mbedtls_ssl_list_ciphersuites();
#if defined(MBEDTLS_ECP_C)
    (void)mbedtls_ecp_grp_id_list();
#endif
    return result;
}

static int configure_protocol(tlscost_peer *peer)
{
    const bool is_client = peer->scenario->role == TLSCOST_CLIENT;
    const int result = mbedtls_ssl_config_defaults(
        &peer->config, is_client ? MBEDTLS_SSL_IS_CLIENT : MBEDTLS_SSL_IS_SERVER,
        MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT);
    if (result != 0) {
        return result;
    }
    tlscost_compat_use_tls12(&peer->config);
    mbedtls_ssl_conf_rng(&peer->config, mbedtls_ctr_drbg_random, &peer->generator);
    peer->suites[0] = peer->scenario->suite_id;
    mbedtls_ssl_conf_ciphersuites(&peer->config, peer->suites);
#if defined(MBEDTLS_ECP_C)
    if (peer->needs.ecdh) {
        tlscost_compat_offer_curves(&peer->config, &peer->curves, peer->curve);
    }
#endif
#if defined(MBEDTLS_SSL_SESSION_TICKETS) && defined(MBEDTLS_SSL_CLI_C)
    mbedtls_ssl_conf_session_tickets(&peer->config, MBEDTLS_SSL_SESSION_TICKETS_DISABLED);
#endif
    return 0;
}

static int seed_generator(tlscost_peer *peer)
{
    return mbedtls_ctr_drbg_seed(&peer->generator, peer->port.entropy, peer->port.context, NULL, 0);
}

#if defined(LOADS_PSK)
static int load_psk(tlscost_peer *peer)
{
    static const unsigned char IDENTITY[] = TLSCOST_PSK_IDENTITY;
    const tlscost_bytes psk = peer->scenario->psk;
    if (!peer->needs.psk) {
        return 0;
    }
    return mbedtls_ssl_conf_psk(&peer->config, psk.data, psk.size, IDENTITY, sizeof IDENTITY - 1);
}
#endif

#if defined(TRUSTS_CA)
static int trust_ca(tlscost_peer *peer)
{
    const tlscost_scenario *scenario = peer->scenario;
    if (scenario->role != TLSCOST_CLIENT || peer->needs.ca == TLSCOST_KEY_NONE) {
        return 0;
    }
    const int result =
        mbedtls_x509_crt_parse(&peer->certificate, scenario->ca.data, scenario->ca.size);
    if (result != 0) {
        return result < 0 ? result : MBEDTLS_ERR_X509_INVALID_FORMAT;
    }
    /* The default profile refuses the keys of the lowest level. */
    peer->profile = mbedtls_x509_crt_profile_default;
    if (scenario->modulus_bits < peer->profile.rsa_min_bitlen) {
        peer->profile.rsa_min_bitlen = (uint32_t)scenario->modulus_bits;
    }
    if (peer->needs.ecdh) {
        peer->profile.allowed_curves |= MBEDTLS_X509_ID_FLAG(peer->curve->grp_id);
    }
    mbedtls_ssl_conf_cert_profile(&peer->config, &peer->profile);
    mbedtls_ssl_conf_ca_chain(&peer->config, &peer->certificate, NULL);
    mbedtls_ssl_conf_authmode(&peer->config, MBEDTLS_SSL_VERIFY_REQUIRED);
    return 0;
}
#endif

#if defined(LOADS_CERTIFICATE)
static int load_own_certificate(tlscost_peer *peer)
{
    const tlscost_scenario *scenario = peer->scenario;
    if (scenario->role != TLSCOST_SERVER || peer->needs.key == TLSCOST_KEY_NONE) {
        return 0;
    }
    int result = mbedtls_x509_crt_parse(&peer->certificate, scenario->certificate.data,
                                        scenario->certificate.size);
    if (result != 0) {
        return result < 0 ? result : MBEDTLS_ERR_X509_INVALID_FORMAT;
    }
    result = tlscost_compat_parse_key(&peer->key, scenario->key.data, scenario->key.size,
                                      &peer->generator);
    if (result != 0) {
        return result;
    }
    return mbedtls_ssl_conf_own_cert(&peer->config, &peer->certificate, &peer->key);
}
#endif

#if defined(LOADS_DH_GROUP)
static int load_dh_group(tlscost_peer *peer)
{
    const tlscost_bytes pem = peer->scenario->dh_group;
    if (peer->scenario->role != TLSCOST_SERVER || !peer->needs.dh) {
        return 0;
    }
    mbedtls_dhm_context group;
    mbedtls_dhm_init(&group);
    int result = mbedtls_dhm_parse_dhm(&group, pem.data, pem.size);
    if (result == 0) {
        result = mbedtls_ssl_conf_dh_param_ctx(&peer->config, &group);
    }
    mbedtls_dhm_free(&group);
    return result;
}
#endif

static int create_context(tlscost_peer *peer)
{
    int result = mbedtls_ssl_setup(&peer->ssl, &peer->config);
#if defined(TRUSTS_CA)
    if (result == 0 && peer->scenario->role == TLSCOST_CLIENT &&
        peer->needs.ca != TLSCOST_KEY_NONE) {
        result = mbedtls_ssl_set_hostname(&peer->ssl, peer->scenario->server_name);
    }
#endif
    mbedtls_ssl_set_bio(&peer->ssl, peer, tlscost_unbilled_send, tlscost_unbilled_receive, NULL);
    return result;
}

int tlscost_set_up(void *argument)
{
    static int (*const STAGES[])(tlscost_peer *) = {
        seed_generator,
        configure_protocol,
#if defined(LOADS_PSK)
        load_psk,
#endif
#if defined(TRUSTS_CA)
        trust_ca,
#endif
#if defined(LOADS_CERTIFICATE)
        load_own_certificate,
#endif
#if defined(LOADS_DH_GROUP)
        load_dh_group,
#endif
        create_context,
    };
    int result = 0;
    for (size_t i = 0; result == 0 && i < sizeof STAGES / sizeof *STAGES; i++) {
        result = STAGES[i](argument);
    }
    return result;
}
