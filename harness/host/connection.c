#include "connection.h"

#include "core/report.h"
#include "core/seeded.h"
#include "credentials.h"
#include "mbedtls/psa_state.h"
#include "platform.h"
#include "remote_client.h"
#include "sockets.h"

#include <poll.h>
#include <unistd.h>

#define FULL_RECORD_BYTES 16384
#define PAYLOAD_WAIT_MS 10000

typedef struct {
    int connection;
    uint64_t seed_state;
    const tlscost_options *options;
    tlscost_peer *peer_by_hand; /* NULL under the profiler */
} host_link;

static int link_send(void *context, const unsigned char *data, size_t size)
{
    return tlscost_socket_send(((host_link *)context)->connection, data, size);
}

static int link_receive(void *context, unsigned char *data, size_t size)
{
    const host_link *link = context;
    /* By hand, the two BYTES may disagree, and a ticket may never come. */
    if (link->peer_by_hand != NULL && link->peer_by_hand->phase > TLSCOST_PHASE_HANDSHAKE &&
        poll(&(struct pollfd){.fd = link->connection, .events = POLLIN}, 1, PAYLOAD_WAIT_MS) == 0) {
        return MBEDTLS_ERR_SSL_TIMEOUT;
    }
    return tlscost_socket_receive(link->connection, data, size);
}

static bool is_dtls(const tlscost_options *options)
{
    return options->variant.protocol == TLSCOST_DTLS12;
}

static int open_by_hand(const tlscost_options *options)
{
    return tlscost_open_loopback(options->role, options->port, is_dtls(options));
}

/* A server may forget a session that ends without a close_notify. */
static void say_goodbye(const host_link *link)
{
    /* The other side may have gone already, with all its work done. */
    (void)mbedtls_ssl_close_notify(&link->peer_by_hand->ssl);
}

static int reconnect(void *context)
{
    host_link *link = context;
    unsigned char rest = 0;
    say_goodbye(link);
    /* Takes the other side's, which a second connection over the same UDP ports would stumble on.
     */
    while (mbedtls_ssl_read(&link->peer_by_hand->ssl, &rest, 1) > 0) {
    }
    if (!is_dtls(link->options)) {
        (void)close(link->connection);
        link->connection = open_by_hand(link->options);
    }
    return link->connection < 0 ? MBEDTLS_ERR_SSL_CONN_EOF : 0;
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
    if (options->address != NULL) {
        return tlscost_visit(options, meter);
    }
    if (!tlscost_load_scenario(&scenario, options)) {
        return false;
    }
    const bool by_hand = options->connection < 0;
    host_link link = {
        .connection = by_hand ? open_by_hand(options) : options->connection,
        .seed_state = tlscost_seeded_state(options->seed, options->role),
        .options = options,
        .peer_by_hand = by_hand ? &peer : NULL,
    };
    if (link.connection < 0) {
        return false;
    }
    const tlscost_port port = {
        &link,        link_send,
        link_receive, options->seeded ? seeded_entropy : tlscost_real_entropy,
        NULL,         by_hand ? reconnect : NULL};
    tlscost_set_fixed_time((time_t)options->time);
    tlscost_use_clock(options->seeded);
    tlscost_peer_init(&peer, &scenario, &port, meter, chunk, sizeof chunk);
    int result = MBEDTLS_ERR_SSL_WANT_READ;
    /* The sockets block, so this means only that a record held nothing for the application. */
    while (result == MBEDTLS_ERR_SSL_WANT_READ) {
        result = tlscost_peer_run(&peer);
    }
    tlscost_report_peer(tlscost_print, &peer, result);
    if (by_hand) {
        say_goodbye(&link);
        (void)close(link.connection);
    }
    tlscost_peer_free(&peer);
    tlscost_psa_stop();
    return result == 0;
}
