/* The least application of one peer. It is linked for its size, and never run. */
#include "peer.h"
#include "setup.h"

/* Volatile, so that the compiler knows nothing of the keys, the transport or the data. */
static tlscost_peer *volatile application_peer;

int main(void)
{
    tlscost_peer *peer = application_peer;
    tlscost_peer_init(peer, peer->scenario, &peer->port, &peer->meter, peer->chunk,
                      peer->chunk_capacity);
    int result = tlscost_set_up(peer);
    if (result == 0) {
        result = mbedtls_ssl_handshake(&peer->ssl);
    }
    if (result == 0) {
        result = mbedtls_ssl_write(&peer->ssl, peer->chunk, peer->chunk_size);
    }
    if (result >= 0) {
        result = mbedtls_ssl_read(&peer->ssl, peer->chunk, peer->chunk_size);
    }
    if (result >= 0) {
        result = mbedtls_ssl_close_notify(&peer->ssl);
    }
    tlscost_peer_free(peer);
    return result;
}
