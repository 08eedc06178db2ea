#include "peer.h"

#include <string.h>

/* A server that streams without end is left after this much. */
#define MOST_REPLY_BYTES ((size_t)1024 * 1024)

enum { HANDSHAKE_RECORD = 22, CLIENT_HELLO = 1 };

/* A library may agree to a fragment length, and yet not split its handshake's messages. */
static void note_records(tlscost_peer *peer, const unsigned char *data, size_t size)
{
    const size_t header = tlscost_is_dtls(&peer->scenario->variant) ? 13 : 5;
    for (size_t at = 0; at + header < size && data[at] == HANDSHAKE_RECORD;) {
        const unsigned char *body = data + at + header;
        const size_t length = (size_t)body[-2] << 8U | body[-1];
        at += header + length;
        /* Nothing is agreed before a ClientHello. */
        if (at <= size && length > peer->longest_record_bytes && *body != CLIENT_HELLO) {
            peer->longest_record_bytes = (uint16_t)length;
            peer->longest_message_type = *body;
        }
    }
}

/* The library reaches the port through these, which count the bytes and the round trips. */

static int count_send(void *context, const unsigned char *data, size_t size)
{
    tlscost_peer *peer = context;
    tlscost_traffic *traffic = &peer->traffic;
    const int count = peer->port.send(peer->port.context, data, size);
    if (count <= 0) {
        return count;
    }
    if ((size_t)count > traffic->largest_send) {
        traffic->largest_send = (size_t)count;
    }
    if (peer->phase == TLSCOST_PHASE_HANDSHAKE) {
        traffic->handshake_bytes_sent += (size_t)count;
        traffic->awaits_answer = true;
        if (peer->scenario->variant.max_fragment_bytes != 0) {
            note_records(peer, data, size);
        }
    } else if (peer->outgoing != NULL) {
        peer->outgoing->wire_bytes += (size_t)count;
    }
    return count;
}

static int count_receive(void *context, unsigned char *data, size_t size)
{
    tlscost_peer *peer = context;
    if (peer->traffic.awaits_answer && peer->phase == TLSCOST_PHASE_HANDSHAKE) {
        peer->traffic.round_trips++;
        peer->traffic.awaits_answer = false;
    }
    return peer->port.receive(peer->port.context, data, size);
}

static int draw_entropy(void *context, unsigned char *output, size_t size)
{
    const tlscost_port *port = &((tlscost_peer *)context)->port;
    return port->entropy(port->context, output, size);
}

void tlscost_peer_init(tlscost_peer *peer, const tlscost_tls *tls, const tlscost_scenario *scenario,
                       const tlscost_port *port, const tlscost_meter *meter, unsigned char *chunk,
                       size_t chunk_capacity)
{
    const tlscost_port counted = {peer, count_send, count_receive, draw_entropy, NULL, NULL};
    *peer = (tlscost_peer){.tls = tls, .scenario = scenario, .port = *port, .meter = *meter};
    peer->chunk = chunk;
    peer->chunk_capacity = chunk_capacity;
    peer->is_first_of_two = scenario->variant.resume != TLSCOST_RESUME_NONE;
    peer->connection = tls->open(scenario, &counted, meter, &peer->negotiated);
}

void tlscost_peer_free(tlscost_peer *peer)
{
    peer->tls->close(peer->connection);
}

static int set_up(tlscost_peer *peer)
{
    const tlscost_scenario *scenario = peer->scenario;
    if (peer->tls->unsupported(scenario) != NULL) {
        return TLSCOST_UNSUPPORTED;
    }
    (void)peer->tls->suite_needs(scenario->suite_id, &scenario->variant, &peer->needs);
    return peer->tls->set_up(peer->connection, TLSCOST_REGION_SETUP);
}

static bool is_levels_key(const tlscost_peer *peer, tlscost_key_type type, tlscost_role owner)
{
    const size_t bits = peer->negotiated.key_bits[owner];
    if (type == TLSCOST_KEY_NONE || peer->negotiated.resumed) {
        return bits == 0;
    }
    if (peer->scenario->modulus_bits == 0) {
        return bits != 0;
    }
    return bits == (type == TLSCOST_KEY_RSA ? peer->scenario->modulus_bits
                                            : peer->tls->curve_bits(peer->scenario->curve));
}

static bool is_asked_group(const tlscost_peer *peer)
{
    const tlscost_scenario *scenario = peer->scenario;
    const tlscost_negotiated *negotiated = &peer->negotiated;
    const bool agrees = !negotiated->resumed || tlscost_is_tls13(&scenario->variant);
    const char *curve = agrees && peer->needs.ecdh ? tlscost_curve_of(scenario) : "none";
    if (strcmp(negotiated->curve, curve) != 0) {
        return false;
    }
    if (!agrees || !peer->needs.dh) {
        return negotiated->dh_bits == 0;
    }
    /* Only the profiler knows the size of a group that is not the level's. */
    const bool is_levels = scenario->variant.group[0] == '\0' && scenario->modulus_bits != 0;
    return is_levels ? negotiated->dh_bits == scenario->modulus_bits : negotiated->dh_bits != 0;
}

static int confirm_handshake(const tlscost_peer *peer)
{
    const tlscost_variant *variant = &peer->scenario->variant;
    const tlscost_key_type client_key = variant->client_auth ? peer->needs.ca : TLSCOST_KEY_NONE;
    if (peer->negotiated.resumed !=
        (variant->resume != TLSCOST_RESUME_NONE && !peer->is_first_of_two)) {
        return TLSCOST_NOT_RESUMED;
    }
    if (peer->scenario->remote != NULL) {
        return 0;
    }
    if (peer->negotiated.suite_id != peer->scenario->suite_id) {
        return TLSCOST_WRONG_SUITE;
    }
    if (!is_asked_group(peer)) {
        return TLSCOST_WRONG_GROUP;
    }
    if (!is_levels_key(peer, peer->needs.key, TLSCOST_SERVER)) {
        return TLSCOST_WRONG_KEY;
    }
    return is_levels_key(peer, client_key, TLSCOST_CLIENT) ? 0 : TLSCOST_WRONG_CLIENT_KEY;
}

/* Each step, transfer and certificate takes the next one, up to TLSCOST_MAX_REGIONS. */
static unsigned next_region(const tlscost_peer *peer)
{
    const tlscost_traffic *traffic = &peer->traffic;
    return TLSCOST_REGION_FIRST_STEP + traffic->step_count + traffic->transfer_count +
           traffic->chain_count;
}

static int shake_hands(tlscost_peer *peer)
{
    for (; !peer->negotiated.is_complete; peer->traffic.step_count++) {
        const unsigned region = next_region(peer);
        const int result = region == TLSCOST_MAX_REGIONS
                               ? TLSCOST_TOO_MANY_STEPS
                               : peer->tls->step(peer->connection, region);
        if (result != 0) {
            return result;
        }
    }
    return confirm_handshake(peer);
}

/* TLS 1.3's ticket comes after the handshake, by way of reading. A remote client takes it along
 * with the reply, as some servers send none before that. */
static int await_ticket(tlscost_peer *peer)
{
    const tlscost_scenario *scenario = peer->scenario;
    unsigned char data = 0;
    if (!peer->is_first_of_two || scenario->role != TLSCOST_CLIENT || scenario->remote != NULL ||
        !tlscost_is_tls13(&scenario->variant)) {
        return 0;
    }
    const int result = peer->tls->read(peer->connection, TLSCOST_REGION_RECEIVE, &data, 1);
    if (result == TLSCOST_GOT_TICKET) {
        return 0;
    }
    return result == TLSCOST_WANT_READ ? result : TLSCOST_NO_TICKET;
}

/* Printable, so that a person can play the other side. */
static unsigned char payload_byte(size_t offset)
{
    return (unsigned char)('a' + offset % 26);
}

static size_t least(size_t left, size_t right)
{
    return left < right ? left : right;
}

static bool must_wait(const tlscost_peer *peer, bool to_send)
{
    return peer->port.is_ready != NULL && !peer->port.is_ready(peer->port.context, to_send);
}

static int send_data(tlscost_peer *peer, unsigned region, size_t size, tlscost_flow *flow)
{
    const tlscost_remote_client *remote = peer->scenario->remote;
    size_t most = least(peer->chunk_capacity, peer->tls->most_bytes_sent);
    /* DTLS refuses more than one record holds, where TLS would take a part. */
    if (peer->negotiated.record_bytes != 0) {
        most = least(most, peer->negotiated.record_bytes);
    }
    peer->outgoing = flow;
    while (flow->bytes < size) {
        if (must_wait(peer, true)) {
            return TLSCOST_WANT_WRITE;
        }
        const size_t chunk_size = least(size - flow->bytes, most);
        for (size_t i = 0; i < chunk_size; i++) {
            peer->chunk[i] =
                remote == NULL ? payload_byte(flow->bytes + i) : remote->request[flow->bytes + i];
        }
        const int count = peer->tls->write(peer->connection, region, peer->chunk, chunk_size);
        if (count < 0) {
            return count;
        }
        flow->bytes += (size_t)count;
        flow->records++;
    }
    peer->outgoing = NULL;
    return 0;
}

static int read_chunk(tlscost_peer *peer, unsigned region, size_t left)
{
    return peer->tls->read(peer->connection, region, peer->chunk,
                           least(left, peer->chunk_capacity));
}

static int receive_data(tlscost_peer *peer, unsigned region, size_t size, tlscost_flow *flow)
{
    while (flow->bytes < size) {
        if (peer->tls->unread_bytes(peer->connection) == 0 && must_wait(peer, false)) {
            return TLSCOST_WANT_READ;
        }
        const int count = read_chunk(peer, region, size - flow->bytes);
        if (count == TLSCOST_GOT_TICKET) {
            continue;
        }
        if (count <= 0) {
            return count == 0 ? TLSCOST_END_OF_STREAM : count;
        }
        for (int i = 0; i < count; i++) {
            if (peer->chunk[i] != payload_byte(flow->bytes++)) {
                return TLSCOST_WRONG_PAYLOAD;
            }
        }
    }
    return peer->tls->unread_bytes(peer->connection) == 0 ? 0 : TLSCOST_WRONG_PAYLOAD;
}

static bool ends_reply(int count)
{
    return count == 0 || count == TLSCOST_CLOSE_NOTIFY || count == TLSCOST_END_OF_STREAM ||
           count == TLSCOST_TIMED_OUT || count == TLSCOST_CONNECTION_RESET;
}

/* Until the server closes, or the port reports that it has fallen silent. */
static int receive_reply(tlscost_peer *peer, tlscost_remote_client *remote, tlscost_flow *flow)
{
    while (flow->bytes < MOST_REPLY_BYTES) {
        const int count = read_chunk(peer, TLSCOST_REGION_RECEIVE, MOST_REPLY_BYTES - flow->bytes);
        if (count <= 0 && count != TLSCOST_GOT_TICKET) {
            return ends_reply(count) ? 0 : count;
        }
        for (int i = 0; i < count; i++, flow->bytes++) {
            if (flow->bytes < sizeof remote->reply_start) {
                remote->reply_start[flow->bytes] = peer->chunk[i];
            }
        }
    }
    return 0;
}

static int send_payload(tlscost_peer *peer)
{
    return send_data(peer, TLSCOST_REGION_SEND, peer->scenario->payload_bytes,
                     &peer->traffic.payload_sent);
}

static int receive_payload(tlscost_peer *peer)
{
    if (peer->scenario->remote != NULL) {
        return receive_reply(peer, peer->scenario->remote, &peer->traffic.payload_received);
    }
    return receive_data(peer, TLSCOST_REGION_RECEIVE, peer->scenario->payload_bytes,
                        &peer->traffic.payload_received);
}

static int exchange_payload(tlscost_peer *peer)
{
    const bool sends_first = peer->scenario->role == TLSCOST_CLIENT;
    const int result = sends_first ? send_payload(peer) : receive_payload(peer);
    if (result != 0) {
        return result;
    }
    return sends_first ? receive_payload(peer) : send_payload(peer);
}

/* Both peers run the same record code, so one way gives the cost of sending and of receiving. */
static int make_transfers(tlscost_peer *peer)
{
    const tlscost_transfers *wanted = &peer->scenario->transfers;
    tlscost_traffic *traffic = &peer->traffic;
    for (; traffic->transfer_count < wanted->count; traffic->transfer_count++) {
        const unsigned index = traffic->transfer_count;
        const unsigned region = next_region(peer);
        if (region == TLSCOST_MAX_REGIONS) {
            return TLSCOST_TOO_MANY_STEPS;
        }
        const int result = (peer->scenario->role == TLSCOST_CLIENT ? send_data : receive_data)(
            peer, region, wanted->sizes[index], &traffic->transfers[index]);
        if (result != 0) {
            return result;
        }
    }
    return 0;
}

static int measure_chain(tlscost_peer *peer)
{
    const tlscost_tls *tls = peer->tls;
    if (!tlscost_measures_chain(peer->scenario)) {
        return 0;
    }
    for (unsigned index = 0; tls->peer_certificate(peer->connection, index).size != 0; index++) {
        if (index == 0 && peer->meter.seal != NULL) {
            peer->meter.seal(peer->meter.context);
        }
        const unsigned region = next_region(peer);
        const int result = region == TLSCOST_MAX_REGIONS
                               ? TLSCOST_TOO_MANY_STEPS
                               : tls->check_certificate(peer->connection, region, index);
        if (result != 0) {
            return result;
        }
        peer->traffic.chain_count++;
    }
    return 0;
}

/* Only the session outlives the first connection, so nothing else can flatter the second. */
static int start_again(tlscost_peer *peer)
{
    if (peer->scenario->role == TLSCOST_CLIENT) {
        bool has_ticket = false;
        const int result = peer->tls->keep_session(peer->connection, &has_ticket);
        if (result != 0) {
            return result;
        }
        if (peer->scenario->variant.resume == TLSCOST_RESUME_TICKET && !has_ticket) {
            return TLSCOST_NO_TICKET;
        }
    }
    const int result = peer->port.reconnect == NULL ? 0 : peer->port.reconnect(peer->port.context);
    if (result != 0) {
        return result;
    }
    peer->tls->reopen(peer->connection);
    peer->negotiated = (tlscost_negotiated){0};
    peer->traffic = (tlscost_traffic){0};
    peer->is_first_of_two = false;
    peer->phase = TLSCOST_PHASE_SETUP;
    peer->meter.restart(peer->meter.context);
    return 0;
}

int tlscost_peer_run(tlscost_peer *peer)
{
    static int (*const PHASES[])(tlscost_peer *) = {
        set_up, shake_hands, await_ticket, exchange_payload, make_transfers, measure_chain};
    int result = 0;
    while (result == 0 && peer->phase != TLSCOST_PHASE_DONE) {
        result = PHASES[peer->phase](peer);
        if (result == 0 && ++peer->phase == TLSCOST_PHASE_DONE && peer->is_first_of_two) {
            result = start_again(peer);
        }
    }
    return result;
}
