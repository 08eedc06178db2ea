/* The least application of one peer. It is linked for its size, and never run. */
#include "core/peer.h"
#include "mbedtls/datagrams.h"
#include "mbedtls/psa_state.h"
#include "mbedtls/setup.h"

/* Volatile, so that the compiler knows nothing of the keys, the transport or the data. */
static tlscost_peer *volatile application_peer;

#if defined(MBEDTLS_PLATFORM_MS_TIME_ALT)
/* Stands for the application's clock, by which TLS 1.3 ages a ticket. */
static volatile uint32_t uptime_ms;

mbedtls_ms_time_t mbedtls_ms_time(void)
{
    return uptime_ms;
}
#endif

static int shake_hands(tlscost_peer *peer)
{
    int result = mbedtls_ssl_handshake(&peer->ssl);
#if defined(TLSCOST_SETS_COOKIES)
    if (result == MBEDTLS_ERR_SSL_HELLO_VERIFY_REQUIRED) {
        result = tlscost_datagrams_start_over(peer);
        result = result == 0 ? mbedtls_ssl_handshake(&peer->ssl) : result;
    }
#endif
    return result;
}

int main(void)
{
    tlscost_peer *peer = application_peer;
    tlscost_peer_init(peer, peer->scenario, &peer->port, &peer->meter, peer->chunk,
                      peer->chunk_capacity);
#if defined(TLSCOST_HAS_PSA)
    tlscost_psa_draw_from(&peer->generator);
#endif
    int result = tlscost_set_up(peer);
    if (result == 0) {
        result = shake_hands(peer);
    }
    if (result == 0) {
        result = mbedtls_ssl_write(&peer->ssl, peer->chunk, peer->chunk_size);
    }
    if (result >= 0) {
        result = mbedtls_ssl_read(&peer->ssl, peer->chunk, peer->chunk_size);
    }
#if defined(TLSCOST_HAS_RESUMPTION) && defined(MBEDTLS_SSL_CLI_C)
    if (result >= 0) {
        result = tlscost_resumption_keep(&peer->resumption, &peer->ssl);
    }
#endif
    if (result >= 0) {
        result = mbedtls_ssl_close_notify(&peer->ssl);
    }
    tlscost_peer_free(peer);
    return result;
}
