#include "payload.h"

#include <mbedtls/net_sockets.h>

/* A server that streams without end is left after this much. */
#define MOST_REPLY_BYTES ((size_t)1024 * 1024)
/* Less where the other peer's input buffer is small: what a real one would have to agree to. */
#if !defined(TLSCOST_MOST_BYTES_SENT)
#define TLSCOST_MOST_BYTES_SENT 16384
#endif

static int tlscost_glue_write(void *argument)
{
    tlscost_peer *peer = argument;
    return mbedtls_ssl_write(&peer->ssl, peer->chunk, peer->chunk_size);
}

static int tlscost_glue_read(void *argument)
{
    tlscost_peer *peer = argument;
    return mbedtls_ssl_read(&peer->ssl, peer->chunk, peer->chunk_size);
}

/* Printable, so that a person can play the other side. */
static unsigned char payload_byte(size_t offset)
{
    return (unsigned char)('a' + offset % 26);
}

static void choose_chunk(tlscost_peer *peer, size_t left)
{
    peer->chunk_size = left < peer->chunk_capacity ? left : peer->chunk_capacity;
}

static bool must_wait(const tlscost_peer *peer, bool to_send)
{
    return peer->port.is_ready != NULL && !peer->port.is_ready(peer->port.context, to_send);
}

static int send_data(tlscost_peer *peer, unsigned region, size_t size, tlscost_flow *flow)
{
    const tlscost_guest *guest = peer->scenario->guest;
    peer->outgoing = flow;
    while (flow->bytes < size) {
        if (must_wait(peer, true)) {
            return MBEDTLS_ERR_SSL_WANT_WRITE;
        }
        /* DTLS refuses more than one record holds, where TLS would take a part. */
        const size_t own = peer->observed.record_bytes;
        const size_t most =
            own != 0 && own < TLSCOST_MOST_BYTES_SENT ? own : TLSCOST_MOST_BYTES_SENT;
        choose_chunk(peer, size - flow->bytes < most ? size - flow->bytes : most);
        for (size_t i = 0; i < peer->chunk_size; i++) {
            peer->chunk[i] =
                guest == NULL ? payload_byte(flow->bytes + i) : guest->request[flow->bytes + i];
        }
        const int count = tlscost_measure(peer, region, tlscost_glue_write);
        if (count < 0) {
            return count;
        }
        flow->bytes += (size_t)count;
        flow->records++;
    }
    peer->outgoing = NULL;
    return 0;
}

static bool is_ticket(int count)
{
#if defined(TLSCOST_HAS_TLS13)
    return count == MBEDTLS_ERR_SSL_RECEIVED_NEW_SESSION_TICKET;
#else
    (void)count;
    return false;
#endif
}

static int receive_data(tlscost_peer *peer, unsigned region, size_t size, tlscost_flow *flow)
{
    while (flow->bytes < size) {
        if (mbedtls_ssl_get_bytes_avail(&peer->ssl) == 0 && must_wait(peer, false)) {
            return MBEDTLS_ERR_SSL_WANT_READ;
        }
        choose_chunk(peer, size - flow->bytes);
        const int count = tlscost_measure(peer, region, tlscost_glue_read);
        if (is_ticket(count)) {
            continue;
        }
        if (count <= 0) {
            return count == 0 ? MBEDTLS_ERR_SSL_CONN_EOF : count;
        }
        for (int i = 0; i < count; i++) {
            if (peer->chunk[i] != payload_byte(flow->bytes++)) {
                return TLSCOST_WRONG_PAYLOAD;
            }
        }
    }
    return mbedtls_ssl_get_bytes_avail(&peer->ssl) == 0 ? 0 : TLSCOST_WRONG_PAYLOAD;
}

static bool ends_reply(int count)
{
    return count == 0 || count == MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY ||
           count == MBEDTLS_ERR_SSL_CONN_EOF || count == MBEDTLS_ERR_SSL_TIMEOUT ||
           count == MBEDTLS_ERR_NET_CONN_RESET;
}

/* Until the server closes, or the port reports that it has fallen silent. */
static int receive_reply(tlscost_peer *peer, tlscost_guest *guest, tlscost_flow *flow)
{
    while (flow->bytes < MOST_REPLY_BYTES) {
        choose_chunk(peer, MOST_REPLY_BYTES - flow->bytes);
        const int count = tlscost_measure(peer, TLSCOST_REGION_RECEIVE, tlscost_glue_read);
        if (count <= 0 && !is_ticket(count)) {
            return ends_reply(count) ? 0 : count;
        }
        for (int i = 0; i < count; i++, flow->bytes++) {
            if (flow->bytes < sizeof guest->reply_start) {
                guest->reply_start[flow->bytes] = peer->chunk[i];
            }
        }
    }
    return 0;
}

static int send_payload(tlscost_peer *peer)
{
    return send_data(peer, TLSCOST_REGION_SEND, peer->scenario->payload_bytes,
                     &peer->observed.payload_sent);
}

static int receive_payload(tlscost_peer *peer)
{
    if (peer->scenario->guest != NULL) {
        return receive_reply(peer, peer->scenario->guest, &peer->observed.payload_received);
    }
    return receive_data(peer, TLSCOST_REGION_RECEIVE, peer->scenario->payload_bytes,
                        &peer->observed.payload_received);
}

int tlscost_exchange_payload(tlscost_peer *peer)
{
    const bool sends_first = peer->scenario->role == TLSCOST_CLIENT;
    const int result = sends_first ? send_payload(peer) : receive_payload(peer);
    if (result != 0) {
        return result;
    }
    return sends_first ? receive_payload(peer) : send_payload(peer);
}

/* Both peers run the same record code, so one way gives the cost of sending and of receiving. */
int tlscost_make_transfers(tlscost_peer *peer)
{
    const tlscost_transfers *wanted = &peer->scenario->transfers;
    tlscost_observed *observed = &peer->observed;
    for (; observed->transfer_count < wanted->count; observed->transfer_count++) {
        const unsigned index = observed->transfer_count;
        const unsigned region = TLSCOST_REGION_FIRST_STEP + observed->step_count + index;
        if (region == TLSCOST_MAX_REGIONS) {
            return TLSCOST_TOO_MANY_STEPS;
        }
        const int result = (peer->scenario->role == TLSCOST_CLIENT ? send_data : receive_data)(
            peer, region, wanted->sizes[index], &observed->transfers[index]);
        if (result != 0) {
            return result;
        }
    }
    return 0;
}

int tlscost_await_ticket(tlscost_peer *peer)
{
#if defined(TLSCOST_HAS_TLS13)
    const tlscost_scenario *scenario = peer->scenario;
    /* A guest takes it along with the reply, as some servers send none before that. */
    if (peer->is_first_of_two && scenario->role == TLSCOST_CLIENT && scenario->guest == NULL &&
        scenario->variant.protocol == TLSCOST_TLS13) {
        unsigned char data = 0;
        const int result = mbedtls_ssl_read(&peer->ssl, &data, 1);
        if (result != MBEDTLS_ERR_SSL_RECEIVED_NEW_SESSION_TICKET) {
            return result == MBEDTLS_ERR_SSL_WANT_READ ? result : TLSCOST_NO_TICKET;
        }
    }
#endif
    (void)peer;
    return 0;
}
