/* Runs both peers in one thread over memory, as a microcontroller would, with no socket.
 * Arguments: a level's folder, and optionally `tamper` to flip a bit of the client's payload. */
#include "core/report.h"
#include "host/platform.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SUITE 0xC02B /* ECDHE-ECDSA with AES-128-GCM */
#define PAYLOAD_BYTES 300
#define MOST_TURNS 10000
/* A few bytes at a time, so that steps must be resumed in the middle of a record. */
#define TRICKLE_BYTES 7

typedef struct {
    unsigned char bytes[8192];
    size_t written;
    size_t read;
} queue;

typedef struct {
    queue *out;
    queue *in;
    bool starved;
    unsigned char next_random;
    tlscost_probes probes;
    tlscost_peer peer;
    unsigned char chunk[128];
} side;

static bool tampers;
static uint64_t ticks;

static int queue_send(void *context, const unsigned char *data, size_t size)
{
    side *self = context;
    if (size > sizeof self->out->bytes - self->out->written) {
        return TLSCOST_CONNECTION_RESET;
    }
    memcpy(self->out->bytes + self->out->written, data, size);
    self->out->written += size;
    if (tampers && self->peer.phase == TLSCOST_PHASE_PAYLOAD) {
        self->out->bytes[self->out->written - 1] ^= 1U;
    }
    /* Time in the transport, which must be attributed to no one. */
    ticks += 1000000;
    return (int)size;
}

static int queue_receive(void *context, unsigned char *data, size_t size)
{
    side *self = context;
    size_t count = self->in->written - self->in->read;
    count = count < size ? count : size;
    count = count < TRICKLE_BYTES ? count : TRICKLE_BYTES;
    self->starved = !self->starved;
    if (count == 0 || self->starved) {
        return TLSCOST_WANT_READ;
    }
    memcpy(data, self->in->bytes + self->in->read, count);
    self->in->read += count;
    return (int)count;
}

static int counting_entropy(void *context, unsigned char *output, size_t size)
{
    side *self = context;
    for (size_t i = 0; i < size; i++) {
        output[i] = self->next_random++;
    }
    return 0;
}

static void read_ticks(void *context, uint64_t *values)
{
    (void)context;
    values[0] = ticks++;
}

static void print_line(const char *line)
{
    (void)fputs(line, stdout);
}

static tlscost_bytes read_pem(const char *folder, const char *name, unsigned char *buffer)
{
    char path[4096];
    size_t size = 0;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!tlscost_read_file(path, buffer, 2047, &size)) {
        abort();
    }
    return (tlscost_bytes){buffer, size + 1};
}

int main(int argc, char **argv)
{
    static unsigned char files[3][2048];
    static queue queues[2];
    static side sides[2];
    tlscost_scenario scenarios[2];
    int results[2] = {TLSCOST_WANT_READ, TLSCOST_WANT_READ};
    if (argc < 2 || !tlscost_linked_tls.prepare()) {
        return 2;
    }
    tampers = argc > 2;
    for (int role = TLSCOST_CLIENT; role <= TLSCOST_SERVER; role++) {
        side *self = &sides[role];
        scenarios[role] = (tlscost_scenario){
            .role = (tlscost_role)role,
            .suite_id = SUITE,
            .payload_bytes = PAYLOAD_BYTES,
            .curve = "secp256r1",
            .modulus_bits = 2048,
            .server_name = TLSCOST_SERVER_NAME,
            .identities[TLSCOST_SERVER] = {read_pem(argv[1], "ca-ec.crt", files[0]),
                                           read_pem(argv[1], "server-ec.crt", files[1]),
                                           read_pem(argv[1], "server-ec.key", files[2])},
        };
        *self = (side){.out = &queues[role], .in = &queues[1 - role], .next_random = role};
        tlscost_probes_init(&self->probes, read_ticks, NULL, 1);
        const tlscost_port port = {self, queue_send, queue_receive, counting_entropy, NULL, NULL};
        const tlscost_meter meter = tlscost_probes_meter(&self->probes);
        tlscost_peer_init(&self->peer, &tlscost_linked_tls, &scenarios[role], &port, &meter,
                          self->chunk, sizeof self->chunk);
    }
    for (int turn = 0; turn < MOST_TURNS; turn++) {
        if (results[turn % 2] == TLSCOST_WANT_READ) {
            results[turn % 2] = tlscost_peer_run(&sides[turn % 2].peer);
        }
    }
    for (int role = TLSCOST_CLIENT; role <= TLSCOST_SERVER; role++) {
        tlscost_report_peer(print_line, &sides[role].peer, results[role]);
        tlscost_report_spans(print_line, &sides[role].probes);
        tlscost_peer_free(&sides[role].peer);
    }
    return results[0] != 0 || results[1] != 0;
}
