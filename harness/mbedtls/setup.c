/* A connection's start and end: seeding, parsing credentials, creating the context. */
#include "connection.h"

#include <mbedtls/net_sockets.h>
#include <string.h>

#if defined(MBEDTLS_SSL_SRV_C) && defined(MBEDTLS_DHM_C)
#define LOADS_DH_GROUP
#endif

const short TLSCOST_ERROR_OF[-TLSCOST_LIBRARY_ERROR] = {
    [-TLSCOST_WANT_READ] = MBEDTLS_ERR_SSL_WANT_READ,
    [-TLSCOST_WANT_WRITE] = MBEDTLS_ERR_SSL_WANT_WRITE,
    [-TLSCOST_END_OF_STREAM] = MBEDTLS_ERR_SSL_CONN_EOF,
    [-TLSCOST_TIMED_OUT] = MBEDTLS_ERR_SSL_TIMEOUT,
    [-TLSCOST_CONNECTION_RESET] = MBEDTLS_ERR_NET_CONN_RESET,
    [-TLSCOST_CLOSE_NOTIFY] = MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY,
#if defined(TLSCOST_HAS_TLS13)
    [-TLSCOST_GOT_TICKET] = MBEDTLS_ERR_SSL_RECEIVED_NEW_SESSION_TICKET,
#endif
};

void tlscost_connection_init(tlscost_connection *self)
{
    mbedtls_ssl_init(&self->ssl);
    mbedtls_ssl_config_init(&self->config);
    tlscost_generator_init(&self->generator);
#if defined(TLSCOST_HAS_CERTIFICATES)
    mbedtls_x509_crt_init(&self->ca);
    mbedtls_x509_crt_init(&self->certificate);
    mbedtls_pk_init(&self->key);
#endif
#if defined(TLSCOST_SETS_COOKIES)
    mbedtls_ssl_cookie_init(&self->cookies);
#endif
}

void tlscost_connection_free(tlscost_connection *self)
{
    mbedtls_ssl_free(&self->ssl);
    mbedtls_ssl_config_free(&self->config);
    tlscost_generator_free(&self->generator);
#if defined(TLSCOST_HAS_CERTIFICATES)
    mbedtls_x509_crt_free(&self->ca);
    mbedtls_x509_crt_free(&self->certificate);
    mbedtls_pk_free(&self->key);
#endif
#if defined(TLSCOST_SETS_COOKIES)
    mbedtls_ssl_cookie_free(&self->cookies);
#endif
}

int tlscost_port_send(void *connection, const unsigned char *data, size_t size)
{
    const tlscost_port *port = &((tlscost_connection *)connection)->port;
    const int count = port->send(port->context, data, size);
    return count < 0 ? TLSCOST_ERROR_OF[-count] : count;
}

int tlscost_port_receive(void *connection, unsigned char *data, size_t size)
{
    const tlscost_port *port = &((tlscost_connection *)connection)->port;
    const int count = port->receive(port->context, data, size);
    return count < 0 ? TLSCOST_ERROR_OF[-count] : count;
}

static void notify_meter(const tlscost_connection *self, void (*event)(void *context))
{
    if (event != NULL) {
        event(self->meter.context);
    }
}

static int tlscost_unbilled_send(void *connection, const unsigned char *data, size_t size)
{
    tlscost_connection *self = connection;
    notify_meter(self, self->meter.pause);
    const int count = tlscost_port_send(self, data, size);
    notify_meter(self, self->meter.resume);
    return count;
}

static int tlscost_unbilled_receive(void *connection, unsigned char *data, size_t size)
{
    tlscost_connection *self = connection;
    notify_meter(self, self->meter.pause);
    const int count = tlscost_port_receive(self, data, size);
    notify_meter(self, self->meter.resume);
    return count;
}

#if defined(TLSCOST_HAS_TLS13)
/* A client that resumes must also be ready for a full handshake, should the server decline. */
static int tls13_modes(const tlscost_connection *self)
{
    const int with_psk = self->needs.ecdh ? MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK_EPHEMERAL
                                          : MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK;
    if (self->needs.psk) {
        return with_psk;
    }
    const bool resumes = self->scenario->variant.resume != TLSCOST_RESUME_NONE;
    return (int)MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_EPHEMERAL | (resumes ? with_psk : 0);
}
#endif

static int configure_protocol(tlscost_connection *self)
{
    const tlscost_variant *variant = &self->scenario->variant;
    const bool is_client = self->scenario->role == TLSCOST_CLIENT;
    const tlscost_remote_client *remote = self->scenario->remote;
    const int result = mbedtls_ssl_config_defaults(
        &self->config, is_client ? MBEDTLS_SSL_IS_CLIENT : MBEDTLS_SSL_IS_SERVER,
        variant->protocol == TLSCOST_DTLS12 ? MBEDTLS_SSL_TRANSPORT_DATAGRAM
                                            : MBEDTLS_SSL_TRANSPORT_STREAM,
        MBEDTLS_SSL_PRESET_DEFAULT);
    if (result != 0) {
        return result;
    }
    tlscost_compat_use_version(&self->config, variant->protocol == TLSCOST_TLS13);
#if MBEDTLS_VERSION_MAJOR < 4
    mbedtls_ssl_conf_rng(&self->config, tlscost_generator_draw, &self->generator);
#endif
    self->suites[0] = self->scenario->suite_id;
    mbedtls_ssl_conf_ciphersuites(&self->config, remote == NULL ? self->suites : remote->suites);
#if defined(TLSCOST_HAS_TLS13)
    mbedtls_ssl_conf_tls13_key_exchange_modes(&self->config, tls13_modes(self));
#endif
#if defined(MBEDTLS_ECP_RESTARTABLE) && MBEDTLS_VERSION_MAJOR >= 4
    psa_interruptible_set_max_ops(variant->restart_operations == 0
                                      ? PSA_INTERRUPTIBLE_MAX_OPS_UNLIMITED
                                      : variant->restart_operations);
#elif defined(MBEDTLS_ECP_RESTARTABLE)
    mbedtls_ecp_set_max_ops(variant->restart_operations);
#endif
#if defined(MBEDTLS_SSL_MAX_FRAGMENT_LENGTH)
    if (is_client && variant->max_fragment_bytes != 0) {
        /* The codes 1 to 4 stand for 512 to 4096 bytes. */
        const int code = __builtin_ctz(variant->max_fragment_bytes) - 8;
        return mbedtls_ssl_conf_max_frag_len(&self->config, (unsigned char)code);
    }
#endif
    return 0;
}

#if defined(TLSCOST_HAS_CURVES)
/* The group comes first. TLS 1.2 also wants the curves of the certificates in the list. */
static int offer_curves(tlscost_connection *self)
{
    tlscost_curve_list *list = &self->curves;
    const tlscost_variant *variant = &self->scenario->variant;
    const bool is_remote = self->scenario->remote != NULL;
    /* Unless it is given a group, a remote client offers the library's own list. */
    if (is_remote ? variant->group[0] == '\0' : !self->needs.ecdh) {
        return 0;
    }
    memset(list, 0, sizeof *list);
    tlscost_compat_offer_curve(&self->config, list, self->curve);
    if (is_remote) {
        /* No more than it must, or a server would pick its own favourite. */
        tlscost_compat_offer_curve(&self->config, list, self->key_curve);
        return 0;
    }
    if (self->needs.key == TLSCOST_KEY_EC) {
        tlscost_compat_offer_curve(&self->config, list, self->key_curve);
    }
    tlscost_compat_offer_curve(&self->config, list, tlscost_compat_find_curve("secp256r1"));
#if defined(MBEDTLS_ECP_C)
    for (const mbedtls_ecp_curve_info *each = mbedtls_ecp_curve_list();
         self->scenario->modulus_bits == 0 && each->grp_id != MBEDTLS_ECP_DP_NONE; each++) {
        tlscost_compat_offer_curve(&self->config, list, each);
    }
#endif
    return 0;
}
#endif

#if defined(TLSCOST_HAS_PSA)
static int start_psa(tlscost_connection *self)
{
    return tlscost_uses_psa(self->scenario) ? tlscost_psa_start() : 0;
}
#endif

#if !defined(TLSCOST_PSA_HAS_GENERATOR)
static int seed_generator(tlscost_connection *self)
{
    return tlscost_generator_seed(&self->generator, self->port.entropy, self->port.context);
}
#endif

#if defined(TLSCOST_HAS_PSK)
static int load_psk(tlscost_connection *self)
{
    static const unsigned char IDENTITY[] = TLSCOST_PSK_IDENTITY;
    const tlscost_bytes psk = self->scenario->psk;
    if (!self->needs.psk) {
        return 0;
    }
    return mbedtls_ssl_conf_psk(&self->config, psk.data, psk.size, IDENTITY, sizeof IDENTITY - 1);
}
#endif

#if defined(TLSCOST_HAS_CERTIFICATES)
static int parse_certificates(mbedtls_x509_crt *chain, tlscost_bytes text)
{
    const int result = mbedtls_x509_crt_parse(chain, text.data, text.size);
    return result <= 0 ? result : MBEDTLS_ERR_X509_INVALID_FORMAT;
}

static bool shows_certificate(const tlscost_connection *self, tlscost_role role)
{
    return self->needs.key != TLSCOST_KEY_NONE &&
           (role == TLSCOST_SERVER || self->scenario->variant.client_auth);
}
#endif

#if defined(TLSCOST_TRUSTS_CA)
/* The default profile refuses the keys of the lowest level, and a user's may be as small. */
static void admit_small_keys(tlscost_connection *self)
{
    const size_t modulus_bits = self->scenario->modulus_bits;
    if (modulus_bits < self->profile.rsa_min_bitlen) {
        self->profile.rsa_min_bitlen = (uint32_t)modulus_bits;
    }
    if (modulus_bits == 0) {
        self->profile.allowed_curves = UINT32_MAX;
    } else if (self->needs.ecdh && self->key_curve != NULL) {
        self->profile.allowed_curves |= MBEDTLS_X509_ID_FLAG(self->key_curve->grp_id);
    }
}

static int trust_ca(tlscost_connection *self)
{
    const tlscost_scenario *scenario = self->scenario;
    const tlscost_role other = scenario->role == TLSCOST_CLIENT ? TLSCOST_SERVER : TLSCOST_CLIENT;
    if (!shows_certificate(self, other)) {
        return 0;
    }
    self->profile = mbedtls_x509_crt_profile_default;
    if (scenario->remote == NULL) {
        admit_small_keys(self);
    }
    mbedtls_ssl_conf_cert_profile(&self->config, &self->profile);
    mbedtls_ssl_conf_ca_chain(&self->config, &self->ca, NULL);
    mbedtls_ssl_conf_authmode(&self->config, MBEDTLS_SSL_VERIFY_REQUIRED);
    if (scenario->modulus_bits != 0) {
        return parse_certificates(&self->ca, scenario->identities[other].ca);
    }
#if defined(TLSCOST_COSTS_CHAIN)
    tlscost_chain_watch(self);
#endif
    /* A user's bundle may hold roots that this build cannot read, and does not need. */
    const tlscost_bytes bundle = scenario->identities[other].ca;
    const int result = mbedtls_x509_crt_parse(&self->ca, bundle.data, bundle.size);
    return result < 0 ? result : 0;
}
#endif

#if defined(TLSCOST_SHOWS_CERTIFICATE)
static int load_own_certificate(tlscost_connection *self)
{
    const tlscost_identity *own = &self->scenario->identities[self->scenario->role];
    if (!shows_certificate(self, self->scenario->role)) {
        return 0;
    }
    int result = parse_certificates(&self->certificate, own->certificate);
    if (result == 0) {
        result =
            tlscost_compat_parse_key(&self->key, own->key.data, own->key.size, &self->generator);
    }
    return result == 0 ? mbedtls_ssl_conf_own_cert(&self->config, &self->certificate, &self->key)
                       : result;
}
#endif

#if defined(LOADS_DH_GROUP)
static int load_dh_group(tlscost_connection *self)
{
    const tlscost_bytes pem = self->scenario->dh_group;
    if (self->scenario->role != TLSCOST_SERVER || !self->needs.dh) {
        return 0;
    }
    mbedtls_dhm_context group;
    mbedtls_dhm_init(&group);
    int result = mbedtls_dhm_parse_dhm(&group, pem.data, pem.size);
    if (result == 0) {
        result = mbedtls_ssl_conf_dh_param_ctx(&self->config, &group);
    }
    mbedtls_dhm_free(&group);
    return result;
}
#endif

static int create_context(tlscost_connection *self)
{
    int result = mbedtls_ssl_setup(&self->ssl, &self->config);
#if defined(TLSCOST_HAS_CERTIFICATES) && defined(MBEDTLS_SSL_CLI_C)
    if (result == 0 && self->scenario->role == TLSCOST_CLIENT &&
        self->needs.ca != TLSCOST_KEY_NONE) {
        result = mbedtls_ssl_set_hostname(&self->ssl, self->scenario->server_name);
    }
#endif
    mbedtls_ssl_set_bio(&self->ssl, self, tlscost_unbilled_send, tlscost_unbilled_receive, NULL);
    return result;
}

int tlscost_set_up(void *connection)
{
    static int (*const STAGES[])(tlscost_connection *) = {
#if !defined(TLSCOST_PSA_HAS_GENERATOR)
        seed_generator,
#endif
#if defined(TLSCOST_HAS_PSA)
        start_psa,
#endif
        configure_protocol,
#if defined(TLSCOST_HAS_CURVES)
        offer_curves,
#endif
#if defined(TLSCOST_HAS_RESUMPTION)
        tlscost_resumption_configure,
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
        tlscost_resumption_offer,
#endif
    };
    int result = 0;
    for (size_t i = 0; result == 0 && i < sizeof STAGES / sizeof *STAGES; i++) {
        result = STAGES[i](connection);
    }
    return result;
}
