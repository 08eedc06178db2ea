#include "remote_client.h"

#include "core/report.h"
#include "credentials.h"
#include "mbedtls/psa_state.h"
#include "mbedtls/step_names.h"
#include "platform.h"
#include "remote.h"

#include <inttypes.h>
#include <stdio.h>

#define FULL_RECORD_BYTES 16384
#define BYTES_PER_LINE 256U
/* A reply is over after this much silence, and as much again as the handshake had to wait. */
#define QUIET_MS 200

typedef struct {
    const tlscost_options *options;
    tlscost_peer peer;
    tlscost_guest guest;
    tlscost_remote remote;
    uint64_t waiting_ns;
    unsigned connections;
    bool is_open;
} visit;

static bool is_shaking_hands(const visit *self)
{
    return self->peer.phase == TLSCOST_PHASE_HANDSHAKE;
}

static int visit_send(void *context, const unsigned char *data, size_t size)
{
    visit *self = context;
    return tlscost_remote_send(&self->remote, data, size);
}

static int visit_receive(void *context, unsigned char *data, size_t size)
{
    visit *self = context;
    const tlscost_observed *observed = &self->peer.observed;
    /* Having asked for nothing, it still listens: TLS 1.3 turns a client down only now. */
    const bool is_owed = observed->payload_sent.bytes > 0 && observed->payload_received.bytes == 0;
    const int wait_ms = is_shaking_hands(self) || is_owed
                            ? self->remote.patience_ms
                            : QUIET_MS + (int)(self->waiting_ns / 1000000);
    const uint64_t started_ns = tlscost_wall_ns();
    const int count = tlscost_remote_receive(&self->remote, data, size, wait_ms);
    if (!is_shaking_hands(self)) {
        return count;
    }
    self->waiting_ns += tlscost_wall_ns() - started_ns;
    /* DTLS would take a timeout as its cue to send again. */
    return count == MBEDTLS_ERR_SSL_TIMEOUT ? MBEDTLS_ERR_SSL_CONN_EOF : count;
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
    const tlscost_observed *observed = &peer->observed;
    tlscost_report(
        tlscost_print, "chose suite_id=%d curve=%s dh_bits=%zu key_bits=%zu client_key_bits=%zu",
        observed->suite_id, tlscost_compat_curve_name(observed->curve), observed->dh_bits,
        observed->key_bits[TLSCOST_SERVER], observed->key_bits[TLSCOST_CLIENT]);
#if defined(TLSCOST_HAS_CERTIFICATES)
    unsigned index = 0;
    for (const mbedtls_x509_crt *each = mbedtls_ssl_get_peer_cert(&peer->ssl); each != NULL;
         each = each->next) {
        report_bytes("certificate", index++, each->raw.p, each->raw.len);
    }
#endif
}

static const char *step_of(const visit *self)
{
    const tlscost_peer *peer = &self->peer;
    if (!self->is_open) {
        return "connect";
    }
    return is_shaking_hands(self) ? tlscost_step_name(peer, peer->observed.step_count) : "payload";
}

/* The facts from which the profiler words a failure. */
static void report_trouble(const visit *self, int result)
{
    const mbedtls_ssl_context *ssl = &self->peer.ssl;
    const bool is_alert = result == MBEDTLS_ERR_SSL_FATAL_ALERT_MESSAGE;
    const bool was_declined = result == TLSCOST_NO_TICKET || result == TLSCOST_NOT_RESUMED;
    const uint32_t flags = mbedtls_ssl_get_verify_result(ssl);
    tlscost_report(tlscost_print,
                   "trouble step=%s errno=%d closed=%d alert=%d verify=%" PRIu32 " resumption=%s",
                   step_of(self), self->remote.error, self->remote.was_closed,
                   is_alert ? ssl->in_msg[1] : 0, flags == UINT32_MAX ? 0 : flags,
                   !was_declined ? "" : (result == TLSCOST_NO_TICKET ? "no_ticket" : "declined"));
    report_bytes("opening", 0, self->remote.opening, self->remote.opening_size);
}

static bool open_connection(visit *self)
{
    const tlscost_options *options = self->options;
    self->waiting_ns = 0;
    self->is_open =
        tlscost_remote_open(&self->remote, options->address, options->port,
                            options->variant.protocol == TLSCOST_DTLS12, (int)options->patience_ms);
    self->connections += self->is_open;
    return self->is_open;
}

static void say_goodbye(visit *self)
{
    /* Outside a region, the unbilled transport would turn callgrind's counting on. */
    mbedtls_ssl_set_bio(&self->peer.ssl, self, visit_send, visit_receive, NULL);
    /* The server may have gone already. */
    (void)mbedtls_ssl_close_notify(&self->peer.ssl);
    tlscost_remote_close(&self->remote);
}

static int reconnect(void *context)
{
    visit *self = context;
    report_choices(&self->peer);
    say_goodbye(self);
    return open_connection(self) ? 0 : MBEDTLS_ERR_SSL_CONN_EOF;
}

bool tlscost_visit(const tlscost_options *options, const tlscost_meter *meter)
{
    static visit self;
    static unsigned char chunk[FULL_RECORD_BYTES];
    tlscost_peer *peer = &self.peer;
    tlscost_scenario scenario;
    if (!tlscost_load_scenario(&scenario, options) || !tlscost_load_guest(&self.guest, options)) {
        return false;
    }
    scenario.guest = &self.guest;
    scenario.curve = *options->key_curve == '\0' ? scenario.curve : options->key_curve;
    self.options = options;
    self.connections = 0;
    const tlscost_port port = {&self, visit_send, visit_receive, tlscost_real_entropy,
                               NULL,  reconnect};
    tlscost_use_clock(false);
    tlscost_peer_init(peer, &scenario, &port, meter, chunk, sizeof chunk);
    int result = open_connection(&self) ? MBEDTLS_ERR_SSL_WANT_READ : MBEDTLS_ERR_SSL_CONN_EOF;
    while (result == MBEDTLS_ERR_SSL_WANT_READ) {
        result = tlscost_peer_run(peer);
    }
    const bool is_full = options->variant.resume == TLSCOST_RESUME_NONE || peer->is_first_of_two;
    if (is_full && peer->phase > TLSCOST_PHASE_HANDSHAKE) {
        report_choices(peer);
    }
    if (result != 0) {
        report_trouble(&self, result);
    }
    const size_t reply_bytes = peer->observed.payload_received.bytes;
    const size_t kept = sizeof self.guest.reply_start;
    report_bytes("reply", 0, self.guest.reply_start, reply_bytes < kept ? reply_bytes : kept);
    tlscost_report(tlscost_print, "waited ns=%" PRIu64 " connections=%u", self.waiting_ns,
                   self.connections);
    tlscost_report_peer(tlscost_print, peer, result);
    say_goodbye(&self);
    tlscost_peer_free(peer);
    tlscost_psa_stop();
    return result == 0;
}
