#include "datagrams.h"

#if defined(TLSCOST_HAS_DTLS)

static bool is_dtls(const tlscost_peer *peer)
{
    return peer->scenario->variant.protocol == TLSCOST_DTLS12;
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

int tlscost_datagrams_configure(tlscost_peer *peer)
{
    int result = 0;
    if (!is_dtls(peer)) {
        return 0;
    }
#if defined(TLSCOST_SETS_COOKIES)
    if (peer->scenario->role == TLSCOST_SERVER) {
        mbedtls_ssl_conf_dtls_cookies(&peer->config, mbedtls_ssl_cookie_write,
                                      mbedtls_ssl_cookie_check, &peer->cookies);
        result = mbedtls_ssl_cookie_setup(&peer->cookies, tlscost_generator_draw, &peer->generator);
    }
#endif
#if defined(MBEDTLS_SSL_DTLS_CONNECTION_ID)
    if (result == 0) {
        result = mbedtls_ssl_conf_cid(&peer->config, peer->scenario->variant.connection_id_bytes,
                                      MBEDTLS_SSL_UNEXPECTED_CID_IGNORE);
    }
#endif
    return result;
}

static int name_client(tlscost_peer *peer)
{
#if defined(TLSCOST_SETS_COOKIES)
    /* As long as an IPv4 address and a port. */
    static const unsigned char ADDRESS[6] = {127, 0, 0, 1};
    if (peer->scenario->role == TLSCOST_SERVER) {
        return mbedtls_ssl_set_client_transport_id(&peer->ssl, ADDRESS, sizeof ADDRESS);
    }
#endif
    (void)peer;
    return 0;
}

int tlscost_datagrams_attach(tlscost_peer *peer)
{
    const tlscost_variant *variant = &peer->scenario->variant;
    if (!is_dtls(peer)) {
        return 0;
    }
    mbedtls_ssl_set_timer_cb(&peer->ssl, NULL, set_timer, timer_is_running);
    mbedtls_ssl_set_mtu(&peer->ssl, (uint16_t)variant->mtu_bytes);
    if (variant->mtu_bytes != 0 && variant->connection_id_bytes != 0) {
        /* mbedTLS drops a Finished with a connection id that shares its datagram with the last
         * fragment of another message, and then waits for it to be sent again. */
        mbedtls_ssl_set_datagram_packing(&peer->ssl, 0);
    }
    int result = name_client(peer);
#if defined(MBEDTLS_SSL_DTLS_CONNECTION_ID)
    if (result == 0 && variant->connection_id_bytes > 0) {
        const unsigned char id[TLSCOST_MAX_CONNECTION_ID_BYTES] = {1 + peer->scenario->role};
        result = mbedtls_ssl_set_cid(&peer->ssl, MBEDTLS_SSL_CID_ENABLED, id,
                                     variant->connection_id_bytes);
    }
#endif
    return result;
}

int tlscost_datagrams_start_over(tlscost_peer *peer)
{
    const int result = mbedtls_ssl_session_reset(&peer->ssl);
    return result == 0 ? name_client(peer) : result;
}

#endif
