#include "connection.h"

#include "core/report.h"
#include "core/seeded.h"
#include "credentials.h"
#include "platform.h"
#include "sockets.h"

#include <poll.h>
#include <unistd.h>

#define PAYLOAD_WAIT_MS 10000

typedef struct {
    int connection;
    uint64_t seed_state;
    const tlscost_options *options;
    tlscost_peer *peer_by_hand; /* NULL under the profiler */
} host_transport;

static int transport_send(void *context, const unsigned char *data, size_t size)
{
    return tlscost_socket_send(((host_transport *)context)->connection, data, size);
}

static int transport_receive(void *context, unsigned char *data, size_t size)
{
    const host_transport *transport = context;
    /* By hand, the two BYTES may disagree, and a ticket may never come. */
    if (transport->peer_by_hand != NULL &&
        transport->peer_by_hand->phase > TLSCOST_PHASE_HANDSHAKE &&
        poll(&(struct pollfd){.fd = transport->connection, .events = POLLIN}, 1, PAYLOAD_WAIT_MS) ==
            0) {
        return TLSCOST_TIMED_OUT;
    }
    return tlscost_socket_receive(transport->connection, data, size);
}

static int open_by_hand(const tlscost_options *options)
{
    return tlscost_open_loopback(options->role, options->port, tlscost_is_dtls(&options->variant));
}

/* A server may forget a session that ends without a close_notify. */
static void say_goodbye(const host_transport *transport)
{
    transport->peer_by_hand->tls->send_close_notify(transport->peer_by_hand->connection);
}

static int reconnect(void *context)
{
    host_transport *transport = context;
    const tlscost_peer *peer = transport->peer_by_hand;
    unsigned char rest = 0;
    say_goodbye(transport);
    /* Takes the other side's, which a second connection on the same UDP ports would meet. */
    while (peer->tls->read(peer->connection, TLSCOST_REGION_RECEIVE, &rest, 1) > 0) {
    }
    if (!tlscost_is_dtls(&transport->options->variant)) {
        (void)close(transport->connection);
        transport->connection = open_by_hand(transport->options);
    }
    return transport->connection < 0 ? TLSCOST_END_OF_STREAM : 0;
}

static int seeded_entropy(void *context, unsigned char *output, size_t size)
{
    tlscost_seeded_bytes(&((host_transport *)context)->seed_state, output, size);
    return 0;
}

bool tlscost_run_connection(const tlscost_options *options, const tlscost_meter *meter)
{
    static tlscost_peer peer;
    static unsigned char chunk[TLSCOST_FULL_RECORD_BYTES];
    tlscost_scenario scenario;
    if (options->address != NULL) {
        return tlscost_run_remote_client(options, meter);
    }
    if (!tlscost_load_scenario(&scenario, options)) {
        return false;
    }
    const bool by_hand = options->connection < 0;
    host_transport transport = {
        .connection = by_hand ? open_by_hand(options) : options->connection,
        .seed_state = tlscost_seeded_state(options->seed, options->role),
        .options = options,
        .peer_by_hand = by_hand ? &peer : NULL,
    };
    if (transport.connection < 0) {
        return false;
    }
    const tlscost_port port = {&transport,
                               transport_send,
                               transport_receive,
                               options->seeded ? seeded_entropy : tlscost_real_entropy,
                               NULL,
                               by_hand ? reconnect : NULL};
    tlscost_set_fixed_time((time_t)options->time);
    tlscost_use_clock(options->seeded);
    tlscost_peer_init(&peer, &tlscost_linked_tls, &scenario, &port, meter, chunk, sizeof chunk);
    int result = TLSCOST_WANT_READ;
    /* The sockets block, so this means only that a record held nothing for the application. */
    while (result == TLSCOST_WANT_READ) {
        result = tlscost_peer_run(&peer);
    }
    tlscost_report_peer(tlscost_print, &peer, result);
    if (by_hand) {
        say_goodbye(&transport);
        (void)close(transport.connection);
    }
    tlscost_peer_free(&peer);
    peer.tls->close_shared();
    return result == 0;
}
