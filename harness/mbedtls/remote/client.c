/* The table of tls.h for a client of a user's server. Only the host's programs link it. */
#include "../connection.h"

static const char *lacks(const tlscost_remote_client *remote)
{
#if !defined(MBEDTLS_SSL_ALPN)
    if (remote->protocols[0] != NULL) {
        return "MBEDTLS_SSL_ALPN";
    }
#endif
#if defined(TLSCOST_HAS_PSK)
    return remote->psk.size > MBEDTLS_PSK_MAX_LEN ? "MBEDTLS_PSK_MAX_LEN" : NULL;
#else
    return remote->psk.size > 0 ? "MBEDTLS_KEY_EXCHANGE_PSK_ENABLED" : NULL;
#endif
}

static int offer_psk(tlscost_connection *self)
{
#if defined(TLSCOST_HAS_PSK)
    const tlscost_remote_client *remote = self->scenario->remote;
    if (remote->psk.size > 0) {
#if defined(TLSCOST_HAS_TLS13)
        mbedtls_ssl_conf_tls13_key_exchange_modes(
            &self->config, self->needs.ecdh ? MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK_EPHEMERAL
                                            : MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK);
#endif
        return mbedtls_ssl_conf_psk(&self->config, remote->psk.data, remote->psk.size,
                                    remote->psk_identity.data, remote->psk_identity.size);
    }
#endif
    (void)self;
    return 0;
}

static int offer_protocols(tlscost_connection *self)
{
#if defined(MBEDTLS_SSL_ALPN)
    const char **protocols = self->scenario->remote->protocols;
    if (protocols[0] != NULL) {
        return mbedtls_ssl_conf_alpn_protocols(&self->config, protocols);
    }
#endif
    (void)self;
    return 0;
}

static int set_up_with_offers(void *connection)
{
    tlscost_connection *self = connection;
    /* mbedTLS takes one key only, and it must not be the one with the harness's own identity. */
    self->needs.psk = false;
    int result = tlscost_set_up(self);
    result = result == 0 ? offer_psk(self) : result;
    return result == 0 ? offer_protocols(self) : result;
}

static int set_up(tlscost_connection *self, unsigned region)
{
    return tlscost_measure_set_up(self, region, set_up_with_offers);
}

static const char *chosen_protocol(const tlscost_connection *self)
{
#if defined(MBEDTLS_SSL_ALPN)
    return mbedtls_ssl_get_alpn_protocol(&self->ssl);
#else
    (void)self;
    return NULL;
#endif
}

const tlscost_remote_tls tlscost_linked_remote_tls = {
    .lacks = lacks,
    .set_up = set_up,
    .chosen_protocol = chosen_protocol,
};
