/* What DTLS adds: cookies, timers, an MTU and connection ids. */
#include "connection.h"

#if defined(TLSCOST_HAS_DTLS)

static bool is_dtls(const tlscost_connection *self)
{
    return self->scenario->variant.protocol == TLSCOST_DTLS12;
}

/* No datagram is ever lost here, and a timer that ran out would make counts depend on speed. */
static void set_timer(void *context, uint32_t intermediate_ms, uint32_t final_ms)
{
    (void)context, (void)intermediate_ms, (void)final_ms;
}

static int timer_is_running(void *context)
{
    (void)context;
    return 0;
}

int tlscost_datagrams_configure(tlscost_connection *self)
{
    int result = 0;
    if (!is_dtls(self)) {
        return 0;
    }
#if defined(TLSCOST_SETS_COOKIES)
    if (self->scenario->role == TLSCOST_SERVER) {
        mbedtls_ssl_conf_dtls_cookies(&self->config, mbedtls_ssl_cookie_write,
                                      mbedtls_ssl_cookie_check, &self->cookies);
#if MBEDTLS_VERSION_MAJOR >= 4
        result = mbedtls_ssl_cookie_setup(&self->cookies);
#else
        result = mbedtls_ssl_cookie_setup(&self->cookies, tlscost_generator_draw, &self->generator);
#endif
    }
#endif
#if defined(MBEDTLS_SSL_DTLS_CONNECTION_ID)
    if (result == 0) {
        result = mbedtls_ssl_conf_cid(&self->config, self->scenario->variant.connection_id_bytes,
                                      MBEDTLS_SSL_UNEXPECTED_CID_IGNORE);
    }
#endif
    return result;
}

static int name_client(tlscost_connection *self)
{
#if defined(TLSCOST_SETS_COOKIES)
    /* As long as an IPv4 address and a port. */
    static const unsigned char ADDRESS[6] = {127, 0, 0, 1};
    if (self->scenario->role == TLSCOST_SERVER) {
        return mbedtls_ssl_set_client_transport_id(&self->ssl, ADDRESS, sizeof ADDRESS);
    }
#endif
    (void)self;
    return 0;
}

int tlscost_datagrams_attach(tlscost_connection *self)
{
    const tlscost_variant *variant = &self->scenario->variant;
    if (!is_dtls(self)) {
        return 0;
    }
    mbedtls_ssl_set_timer_cb(&self->ssl, NULL, set_timer, timer_is_running);
    mbedtls_ssl_set_mtu(&self->ssl, (uint16_t)variant->mtu_bytes);
    if (variant->mtu_bytes != 0 && variant->connection_id_bytes != 0) {
        /* mbedTLS drops a Finished with a connection id that shares its datagram with the last
         * fragment of another message, and then waits for it to be sent again. */
        mbedtls_ssl_set_datagram_packing(&self->ssl, 0);
    }
    int result = name_client(self);
#if defined(MBEDTLS_SSL_DTLS_CONNECTION_ID)
    if (result == 0 && variant->connection_id_bytes > 0) {
        const unsigned char id[TLSCOST_MAX_CONNECTION_ID_BYTES] = {1 + self->scenario->role};
        result = mbedtls_ssl_set_cid(&self->ssl, MBEDTLS_SSL_CID_ENABLED, id,
                                     variant->connection_id_bytes);
    }
#endif
    return result;
}

int tlscost_datagrams_start_over(tlscost_connection *self)
{
    const int result = mbedtls_ssl_session_reset(&self->ssl);
    return result == 0 ? name_client(self) : result;
}

#endif
