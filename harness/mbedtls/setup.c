#include "setup.h"

#include "chain.h"
#include "core/transport.h"
#include "datagrams.h"
#include "psa_state.h"

#include <mbedtls/aes.h>
#include <string.h>

#if defined(MBEDTLS_SSL_SRV_C) && defined(MBEDTLS_DHM_C)
#define LOADS_DH_GROUP
#endif

int tlscost_prepare_library(void)
{
    int result = 0;
#if defined(MBEDTLS_AES_C)
    static const unsigned char KEY[16] = {0};
    mbedtls_aes_context aes;
    mbedtls_aes_init(&aes);
    result = mbedtls_aes_setkey_enc(&aes, KEY, 8 * sizeof KEY);
    mbedtls_aes_free(&aes);
#endif
    (void)mbedtls_ssl_list_ciphersuites();
#if defined(MBEDTLS_ECP_C)
    (void)mbedtls_ecp_grp_id_list();
#endif
    return result;
}

#if defined(TLSCOST_HAS_TLS13)
/* A client that resumes must also be ready for a full handshake, should the server decline. */
static int tls13_modes(const tlscost_peer *peer)
{
    const int with_psk = peer->needs.ecdh ? MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK_EPHEMERAL
                                          : MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK;
    if (peer->needs.psk) {
        return with_psk;
    }
    const bool resumes = peer->scenario->variant.resume != TLSCOST_RESUME_NONE;
    return (int)MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_EPHEMERAL | (resumes ? with_psk : 0);
}
#endif

static int configure_protocol(tlscost_peer *peer)
{
    const tlscost_variant *variant = &peer->scenario->variant;
    const bool is_client = peer->scenario->role == TLSCOST_CLIENT;
    const tlscost_guest *guest = peer->scenario->guest;
    const int result = mbedtls_ssl_config_defaults(
        &peer->config, is_client ? MBEDTLS_SSL_IS_CLIENT : MBEDTLS_SSL_IS_SERVER,
        variant->protocol == TLSCOST_DTLS12 ? MBEDTLS_SSL_TRANSPORT_DATAGRAM
                                            : MBEDTLS_SSL_TRANSPORT_STREAM,
        MBEDTLS_SSL_PRESET_DEFAULT);
    if (result != 0) {
        return result;
    }
    tlscost_compat_use_version(&peer->config, variant->protocol == TLSCOST_TLS13);
    mbedtls_ssl_conf_rng(&peer->config, tlscost_generator_draw, &peer->generator);
    peer->suites[0] = peer->scenario->suite_id;
    mbedtls_ssl_conf_ciphersuites(&peer->config, guest == NULL ? peer->suites : guest->suites);
#if defined(TLSCOST_HAS_TLS13)
    mbedtls_ssl_conf_tls13_key_exchange_modes(&peer->config, tls13_modes(peer));
#endif
#if defined(MBEDTLS_ECP_RESTARTABLE)
    mbedtls_ecp_set_max_ops(variant->restart_operations);
#endif
#if defined(MBEDTLS_SSL_MAX_FRAGMENT_LENGTH)
    if (is_client && variant->max_fragment_bytes != 0) {
        /* The codes 1 to 4 stand for 512 to 4096 bytes. */
        const int code = __builtin_ctz(variant->max_fragment_bytes) - 8;
        return mbedtls_ssl_conf_max_frag_len(&peer->config, (unsigned char)code);
    }
#endif
    return 0;
}

#if defined(TLSCOST_HAS_CURVES)
/* The group comes first. TLS 1.2 also wants the curves of the certificates in the list. */
static int offer_curves(tlscost_peer *peer)
{
    tlscost_curve_list *list = &peer->curves;
    const tlscost_variant *variant = &peer->scenario->variant;
    const bool is_guest = peer->scenario->guest != NULL;
    /* Unless it is given a group, a guest offers the library's own list. */
    if (is_guest ? variant->group[0] == '\0' : !peer->needs.ecdh) {
        return 0;
    }
    memset(list, 0, sizeof *list);
    tlscost_compat_offer_curve(&peer->config, list, peer->curve);
    if (is_guest) {
        /* No more than it must, or a server would pick its own favourite. */
        tlscost_compat_offer_curve(&peer->config, list, peer->key_curve);
        return 0;
    }
    if (peer->needs.key == TLSCOST_KEY_EC) {
        tlscost_compat_offer_curve(&peer->config, list, peer->key_curve);
    }
    tlscost_compat_offer_curve(&peer->config, list, tlscost_compat_find_curve("secp256r1"));
#if defined(MBEDTLS_ECP_C)
    for (const mbedtls_ecp_curve_info *each = mbedtls_ecp_curve_list();
         peer->scenario->modulus_bits == 0 && each->grp_id != MBEDTLS_ECP_DP_NONE; each++) {
        tlscost_compat_offer_curve(&peer->config, list, each);
    }
#endif
    return 0;
}
#endif

#if defined(TLSCOST_HAS_RESUMPTION)
static int configure_resumption(tlscost_peer *peer)
{
    return tlscost_resumption_configure(&peer->resumption, peer->scenario, &peer->config,
                                        &peer->generator);
}
#endif

#if defined(TLSCOST_HAS_PSA)
static int start_psa(tlscost_peer *peer)
{
    return tlscost_uses_psa(peer->scenario) ? tlscost_psa_start() : 0;
}
#endif

static int seed_generator(tlscost_peer *peer)
{
    return tlscost_generator_seed(&peer->generator, peer->port.entropy, peer->port.context);
}

#if defined(TLSCOST_HAS_PSK)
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

#if defined(TLSCOST_HAS_CERTIFICATES)
static int parse_certificates(mbedtls_x509_crt *chain, tlscost_bytes text)
{
    const int result = mbedtls_x509_crt_parse(chain, text.data, text.size);
    return result <= 0 ? result : MBEDTLS_ERR_X509_INVALID_FORMAT;
}

static bool shows_certificate(const tlscost_peer *peer, tlscost_role role)
{
    return peer->needs.key != TLSCOST_KEY_NONE &&
           (role == TLSCOST_SERVER || peer->scenario->variant.client_auth);
}
#endif

#if defined(TLSCOST_TRUSTS_CA)
/* The default profile refuses the keys of the lowest level, and a user's may be as small. */
static void admit_small_keys(tlscost_peer *peer)
{
    const size_t modulus_bits = peer->scenario->modulus_bits;
    if (modulus_bits < peer->profile.rsa_min_bitlen) {
        peer->profile.rsa_min_bitlen = (uint32_t)modulus_bits;
    }
    if (modulus_bits == 0) {
        peer->profile.allowed_curves = UINT32_MAX;
    } else if (peer->needs.ecdh && peer->key_curve != NULL) {
        peer->profile.allowed_curves |= MBEDTLS_X509_ID_FLAG(peer->key_curve->grp_id);
    }
}

static int trust_ca(tlscost_peer *peer)
{
    const tlscost_scenario *scenario = peer->scenario;
    const tlscost_role other = scenario->role == TLSCOST_CLIENT ? TLSCOST_SERVER : TLSCOST_CLIENT;
    if (!shows_certificate(peer, other)) {
        return 0;
    }
    peer->profile = mbedtls_x509_crt_profile_default;
    if (scenario->guest == NULL) {
        admit_small_keys(peer);
    }
    mbedtls_ssl_conf_cert_profile(&peer->config, &peer->profile);
    mbedtls_ssl_conf_ca_chain(&peer->config, &peer->ca, NULL);
    mbedtls_ssl_conf_authmode(&peer->config, MBEDTLS_SSL_VERIFY_REQUIRED);
    if (scenario->modulus_bits != 0) {
        return parse_certificates(&peer->ca, scenario->identities[other].ca);
    }
    tlscost_chain_watch(peer);
    /* A user's bundle may hold roots that this build cannot read, and does not need. */
    const tlscost_bytes bundle = scenario->identities[other].ca;
    const int result = mbedtls_x509_crt_parse(&peer->ca, bundle.data, bundle.size);
    return result < 0 ? result : 0;
}
#endif

#if defined(TLSCOST_SHOWS_CERTIFICATE)
static int load_own_certificate(tlscost_peer *peer)
{
    const tlscost_identity *own = &peer->scenario->identities[peer->scenario->role];
    if (!shows_certificate(peer, peer->scenario->role)) {
        return 0;
    }
    int result = parse_certificates(&peer->certificate, own->certificate);
    if (result == 0) {
        result =
            tlscost_compat_parse_key(&peer->key, own->key.data, own->key.size, &peer->generator);
    }
    return result == 0 ? mbedtls_ssl_conf_own_cert(&peer->config, &peer->certificate, &peer->key)
                       : result;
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
#if defined(TLSCOST_HAS_CERTIFICATES) && defined(MBEDTLS_SSL_CLI_C)
    if (result == 0 && peer->scenario->role == TLSCOST_CLIENT &&
        peer->needs.ca != TLSCOST_KEY_NONE) {
        result = mbedtls_ssl_set_hostname(&peer->ssl, peer->scenario->server_name);
    }
#endif
    mbedtls_ssl_set_bio(&peer->ssl, peer, tlscost_unbilled_send, tlscost_unbilled_receive, NULL);
    return result;
}

#if defined(TLSCOST_HAS_RESUMPTION) && defined(MBEDTLS_SSL_CLI_C)
static int offer_session(tlscost_peer *peer)
{
    return tlscost_resumption_offer(&peer->resumption, &peer->ssl);
}
#endif

int tlscost_set_up(void *argument)
{
    static int (*const STAGES[])(tlscost_peer *) = {
        seed_generator,
#if defined(TLSCOST_HAS_PSA)
        start_psa,
#endif
        configure_protocol,
#if defined(TLSCOST_HAS_CURVES)
        offer_curves,
#endif
#if defined(TLSCOST_HAS_RESUMPTION)
        configure_resumption,
#endif
#if defined(TLSCOST_HAS_DTLS)
        tlscost_datagrams_configure,
#endif
#if defined(TLSCOST_HAS_PSK)
        load_psk,
#endif
#if defined(TLSCOST_TRUSTS_CA)
        trust_ca,
#endif
#if defined(TLSCOST_SHOWS_CERTIFICATE)
        load_own_certificate,
#endif
#if defined(LOADS_DH_GROUP)
        load_dh_group,
#endif
        create_context,
#if defined(TLSCOST_HAS_DTLS)
        tlscost_datagrams_attach,
#endif
#if defined(TLSCOST_HAS_RESUMPTION) && defined(MBEDTLS_SSL_CLI_C)
        offer_session,
#endif
    };
    int result = 0;
    for (size_t i = 0; result == 0 && i < sizeof STAGES / sizeof *STAGES; i++) {
        result = STAGES[i](argument);
    }
    return result;
}
