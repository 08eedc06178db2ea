#include "connection.h"
#include "core/report.h"
#include "credentials.h"
#include "platform.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#define BYTES_PER_LINE 256U
/* A reply is over after this much silence, and as much again as the handshake had to wait. */
#define QUIET_MS 200

/* No call on it waits without a limit. */
typedef struct {
    int socket;
    bool datagrams;
    int patience_ms;
    /* What went wrong, and how the server began: that shows whether it speaks TLS at all. */
    int error;
    bool was_closed;
    unsigned char opening[32];
    size_t opening_size;
} remote_socket;

static bool note_error(remote_socket *remote)
{
    remote->error = errno == EINPROGRESS || errno == EAGAIN ? ETIMEDOUT : errno;
    return false;
}

static bool connect_to(remote_socket *remote, const struct addrinfo *place)
{
    const int on = 1;
    /* On Linux, the limit on sending is also that on connecting. */
    const struct timeval limit = {remote->patience_ms / 1000, remote->patience_ms % 1000 * 1000L};
    remote->socket = socket(place->ai_family, place->ai_socktype, 0);
    return remote->socket >= 0 &&
           setsockopt(remote->socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
           setsockopt(remote->socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0 &&
           (remote->datagrams ||
            setsockopt(remote->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0) &&
           connect(remote->socket, place->ai_addr, place->ai_addrlen) == 0;
}

/* `address` is numeric, so no name is ever looked up here. */
static bool remote_open(remote_socket *remote, const char *address, uint16_t port, bool datagrams,
                        int patience_ms)
{
    const struct addrinfo wanted = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                    .ai_socktype = datagrams ? SOCK_DGRAM : SOCK_STREAM};
    struct addrinfo *place = NULL;
    char service[sizeof "65535"];
    *remote = (remote_socket){.socket = -1, .datagrams = datagrams, .patience_ms = patience_ms};
    (void)snprintf(service, sizeof service, "%u", port);
    if (getaddrinfo(address, service, &wanted, &place) != 0) {
        remote->error = EADDRNOTAVAIL;
        return false;
    }
    const bool is_open = connect_to(remote, place) || note_error(remote);
    freeaddrinfo(place);
    return is_open;
}

static int remote_send(remote_socket *remote, const unsigned char *data, size_t size)
{
    const ssize_t count = send(remote->socket, data, size, MSG_NOSIGNAL);
    return count >= 0 || note_error(remote) ? (int)count : TLSCOST_CONNECTION_RESET;
}

static int remote_receive(remote_socket *remote, unsigned char *data, size_t size, int wait_ms)
{
    if (poll(&(struct pollfd){.fd = remote->socket, .events = POLLIN}, 1, wait_ms) == 0) {
        remote->error = ETIMEDOUT;
        return TLSCOST_TIMED_OUT;
    }
    if (remote->opening_size == 0) {
        const ssize_t seen =
            recv(remote->socket, remote->opening, sizeof remote->opening, MSG_PEEK);
        if (seen < 0 && !note_error(remote)) {
            return TLSCOST_CONNECTION_RESET;
        }
        remote->opening_size = (size_t)seen;
    }
    /* All of it, so that the way in which the network cut it up moves no count. */
    const ssize_t count = recv(remote->socket, data, size, MSG_WAITALL);
    remote->was_closed = count == 0;
    return count >= 0 || note_error(remote) ? (int)count : TLSCOST_CONNECTION_RESET;
}

static void remote_close(remote_socket *remote)
{
    if (remote->socket >= 0) {
        (void)close(remote->socket);
    }
    remote->socket = -1;
}

typedef struct {
    const tlscost_options *options;
    tlscost_tls tls;
    tlscost_peer peer;
    tlscost_remote_client client;
    remote_socket remote;
    uint64_t waiting_ns;
    unsigned connections;
    bool is_open;
    /* The start of the server's handshake, which shows whether it keeps to a fragment length. */
    unsigned char heard[2 * TLSCOST_FULL_RECORD_BYTES];
    size_t heard_size;
} attempt;

static bool is_shaking_hands(const attempt *self)
{
    return self->peer.phase == TLSCOST_PHASE_HANDSHAKE;
}

static int attempt_send(void *context, const unsigned char *data, size_t size)
{
    attempt *self = context;
    return remote_send(&self->remote, data, size);
}

static int attempt_receive(void *context, unsigned char *data, size_t size)
{
    attempt *self = context;
    const tlscost_traffic *traffic = &self->peer.traffic;
    /* Having asked for nothing, it still listens: TLS 1.3 turns a client down only now. */
    const bool is_owed = traffic->payload_sent.bytes > 0 && traffic->payload_received.bytes == 0;
    const int wait_ms = is_shaking_hands(self) || is_owed
                            ? self->remote.patience_ms
                            : QUIET_MS + (int)(self->waiting_ns / 1000000);
    const uint64_t started_ns = tlscost_wall_ns();
    const int count = remote_receive(&self->remote, data, size, wait_ms);
    if (!is_shaking_hands(self)) {
        return count;
    }
    self->waiting_ns += tlscost_wall_ns() - started_ns;
    if (count > 0 && self->options->variant.max_fragment_bytes != 0) {
        const size_t room = sizeof self->heard - self->heard_size;
        const size_t kept = (size_t)count < room ? (size_t)count : room;
        memcpy(self->heard + self->heard_size, data, kept);
        self->heard_size += kept;
    }
    /* DTLS would take a timeout as its cue to send again. */
    return count == TLSCOST_TIMED_OUT ? TLSCOST_END_OF_STREAM : count;
}

static void report_bytes(const char *kind, unsigned index, const unsigned char *data, size_t size)
{
    for (size_t start = 0; start < size; start += BYTES_PER_LINE) {
        char digits[2 * BYTES_PER_LINE + 1] = "";
        for (size_t i = 0; i < BYTES_PER_LINE && start + i < size; i++) {
            (void)snprintf(digits + 2 * i, sizeof "ff", "%02x", data[start + i]);
        }
        tlscost_report(tlscost_print, "%s index=%u data=%s", kind, index, digits);
    }
}

/* Of the full handshake: a resumed one shows no chain, and may agree on no group. */
static void report_choices(const tlscost_peer *peer)
{
    const tlscost_negotiated *negotiated = &peer->negotiated;
    tlscost_report(tlscost_print,
                   "chose suite_id=%d curve=%s dh_bits=%zu key_bits=%zu client_key_bits=%zu",
                   negotiated->suite_id, negotiated->curve, negotiated->dh_bits,
                   negotiated->key_bits[TLSCOST_SERVER], negotiated->key_bits[TLSCOST_CLIENT]);
    const char *protocol = tlscost_linked_remote_tls.chosen_protocol(peer->connection);
    if (protocol != NULL) {
        tlscost_report(tlscost_print, "alpn message=%s", protocol);
    }
    for (unsigned index = 0;; index++) {
        const tlscost_bytes der = peer->tls->peer_certificate(peer->connection, index);
        if (der.size == 0) {
            return;
        }
        report_bytes("certificate", index, der.data, der.size);
    }
}

static const char *step_of(const attempt *self)
{
    const tlscost_peer *peer = &self->peer;
    if (!self->is_open) {
        return "connect";
    }
    return is_shaking_hands(self) ? peer->tls->step_name(peer->connection, peer->traffic.step_count)
                                  : "payload";
}

/* The facts from which the profiler words a failure. */
static void report_diagnosis(const attempt *self, int result)
{
    const bool was_declined = result == TLSCOST_NO_TICKET || result == TLSCOST_NOT_RESUMED;
    tlscost_failure failure;
    self->peer.tls->explain(self->peer.connection, result, &failure);
    tlscost_report(tlscost_print,
                   "trouble step=%s errno=%d closed=%d alert=%u verify=%" PRIu32 " resumption=%s",
                   step_of(self), self->remote.error, self->remote.was_closed, failure.alert,
                   failure.certificate_flags,
                   !was_declined ? "" : (result == TLSCOST_NO_TICKET ? "no_ticket" : "declined"));
    report_bytes("opening", 0, self->remote.opening, self->remote.opening_size);
}

static bool open_connection(attempt *self)
{
    const tlscost_options *options = self->options;
    self->waiting_ns = 0;
    self->is_open = remote_open(&self->remote, options->address, options->port,
                                tlscost_is_dtls(&options->variant), (int)options->patience_ms);
    self->connections += self->is_open;
    return self->is_open;
}

static void say_goodbye(attempt *self)
{
    self->peer.tls->send_close_notify(self->peer.connection);
    remote_close(&self->remote);
}

static int reconnect(void *context)
{
    attempt *self = context;
    report_choices(&self->peer);
    say_goodbye(self);
    return open_connection(self) ? 0 : TLSCOST_END_OF_STREAM;
}

bool tlscost_run_remote_client(const tlscost_options *options, const tlscost_meter *meter)
{
    static attempt self;
    static unsigned char chunk[TLSCOST_FULL_RECORD_BYTES];
    tlscost_peer *peer = &self.peer;
    tlscost_scenario scenario;
    if (!tlscost_load_scenario(&scenario, options) ||
        !tlscost_load_remote_client(&self.client, options)) {
        return false;
    }
    const char *lacking = tlscost_linked_remote_tls.lacks(&self.client);
    if (lacking != NULL) {
        tlscost_report(tlscost_print, "lacks option=%s psk_bytes=%zu", lacking,
                       self.client.psk.size);
        return false;
    }
    scenario.remote = &self.client;
    scenario.curve = *options->key_curve == '\0' ? scenario.curve : options->key_curve;
    self.options = options;
    self.tls = tlscost_linked_tls;
    self.tls.set_up = tlscost_linked_remote_tls.set_up;
    self.connections = 0;
    self.heard_size = 0;
    const tlscost_port port = {&self, attempt_send, attempt_receive, tlscost_real_entropy,
                               NULL,  reconnect};
    tlscost_use_clock(false);
    tlscost_peer_init(peer, &self.tls, &scenario, &port, meter, chunk, sizeof chunk);
    int result = open_connection(&self) ? TLSCOST_WANT_READ : TLSCOST_END_OF_STREAM;
    while (result == TLSCOST_WANT_READ) {
        result = tlscost_peer_run(peer);
    }
    const bool is_full = options->variant.resume == TLSCOST_RESUME_NONE || peer->is_first_of_two;
    if (is_full && peer->phase > TLSCOST_PHASE_HANDSHAKE) {
        report_choices(peer);
    }
    if (result != 0) {
        report_diagnosis(&self, result);
    }
    const size_t reply_bytes = peer->traffic.payload_received.bytes;
    const size_t kept = sizeof self.client.reply_start;
    report_bytes("reply", 0, self.client.reply_start, reply_bytes < kept ? reply_bytes : kept);
    report_bytes("heard", 0, self.heard, self.heard_size);
    tlscost_report(tlscost_print, "waited ns=%" PRIu64 " connections=%u", self.waiting_ns,
                   self.connections);
    tlscost_report_peer(tlscost_print, peer, result);
    say_goodbye(&self);
    tlscost_peer_free(peer);
    peer->tls->close_shared();
    return result == 0;
}
