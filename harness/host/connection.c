#include "connection.h"

#include "credentials.h"
#include "platform.h"
#include "report.h"
#include "seeded.h"
#include "sockets.h"

#include <poll.h>
#include <sys/random.h>
#include <unistd.h>

#define FULL_RECORD_BYTES 16384
#define PAYLOAD_WAIT_MS 10000

typedef struct {
    int connection;
    uint64_t seed_state;
    const tlscost_peer *impatient_peer; /* by hand, where the two BYTES may disagree */
} host_link;

static int link_send(void *context, const unsigned char *data, size_t size)
{
    return tlscost_socket_send(((host_link *)context)->connection, data, size);
}

static int link_receive(void *context, unsigned char *data, size_t size)
{
    const host_link *link = context;
    if (link->impatient_peer != NULL && link->impatient_peer->phase == TLSCOST_PHASE_PAYLOAD &&
        poll(&(struct pollfd){.fd = link->connection, .events = POLLIN}, 1, PAYLOAD_WAIT_MS) == 0) {
        return MBEDTLS_ERR_SSL_TIMEOUT;
    }
    return tlscost_socket_receive(link->connection, data, size);
}

static int real_entropy(void *context, unsigned char *output, size_t size)
{
    (void)context;
    return getrandom(output, size, 0) == (ssize_t)size ? 0 : -1;
}

static int seeded_entropy(void *context, unsigned char *output, size_t size)
{
    tlscost_seeded_bytes(&((host_link *)context)->seed_state, output, size);
    return 0;
}

bool tlscost_run_connection(const tlscost_options *options, const tlscost_meter *meter)
{
    static tlscost_peer peer;
    static unsigned char chunk[FULL_RECORD_BYTES];
    tlscost_scenario scenario;
    if (!tlscost_load_scenario(&scenario, options)) {
        return false;
    }
    const bool by_hand = options->connection < 0;
    host_link link = {
        .connection =
            by_hand ? tlscost_open_loopback(options->role, options->port) : options->connection,
        .seed_state = tlscost_seeded_state(options->seed, options->role),
        .impatient_peer = by_hand ? &peer : NULL,
    };
    if (link.connection < 0) {
        return false;
    }
    const tlscost_port port = {&link, link_send, link_receive,
                               options->seeded ? seeded_entropy : real_entropy, NULL};
    tlscost_use_clock(options->seeded);
    tlscost_peer_init(&peer, &scenario, &port, meter, chunk, sizeof chunk);
    const int result = tlscost_peer_run(&peer);
    tlscost_report_peer(tlscost_print, &peer, result);
    if (by_hand) {
        /* The other side may have gone already, with all its work done. */
        (void)mbedtls_ssl_close_notify(&peer.ssl);
        (void)close(link.connection);
    }
    tlscost_peer_free(&peer);
    return result == 0;
}
