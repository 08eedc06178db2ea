#include "peer.h"

#include "setup.h"

#include <string.h>

void tlscost_peer_init(tlscost_peer *peer, const tlscost_scenario *scenario,
                       const tlscost_port *port, const tlscost_meter *meter, unsigned char *chunk,
                       size_t chunk_capacity)
{
    memset(peer, 0, sizeof *peer);
    mbedtls_ssl_init(&peer->ssl);
    mbedtls_ssl_config_init(&peer->config);
    mbedtls_ctr_drbg_init(&peer->generator);
#if defined(MBEDTLS_X509_CRT_PARSE_C)
    mbedtls_x509_crt_init(&peer->certificate);
    mbedtls_pk_init(&peer->key);
#endif
    peer->scenario = scenario;
    peer->port = *port;
    peer->meter = *meter;
    peer->chunk = chunk;
    peer->chunk_capacity = chunk_capacity;
}

void tlscost_peer_free(tlscost_peer *peer)
{
    mbedtls_ssl_free(&peer->ssl);
    mbedtls_ssl_config_free(&peer->config);
    mbedtls_ctr_drbg_free(&peer->generator);
#if defined(MBEDTLS_X509_CRT_PARSE_C)
    mbedtls_x509_crt_free(&peer->certificate);
    mbedtls_pk_free(&peer->key);
#endif
}

static int measure(tlscost_peer *peer, unsigned region, tlscost_work_fn work)
{
    return peer->meter.measure(peer->meter.context, region, work, peer);
}

/* The profiler takes the own cost of any `tlscost_glue_*` function out of a call graph. */
static int tlscost_glue_step(void *argument)
{
    return mbedtls_ssl_handshake_step(&((tlscost_peer *)argument)->ssl);
}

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

static int set_up(tlscost_peer *peer)
{
    if (!tlscost_suite_needs(peer->scenario->suite_id, &peer->needs)) {
        return TLSCOST_UNSUPPORTED_SUITE;
    }
    peer->curve = tlscost_compat_find_curve(peer->scenario->curve);
    if (peer->needs.ecdh && peer->curve == NULL) {
        return TLSCOST_UNSUPPORTED_CURVE;
    }
    return measure(peer, TLSCOST_REGION_SETUP, tlscost_set_up);
}

/* The last step frees the key agreement, so it is noted after each one. */
static void note_group(tlscost_peer *peer)
{
    if (peer->observed.curve == MBEDTLS_ECP_DP_NONE) {
        peer->observed.curve = tlscost_compat_agreed_curve(&peer->ssl);
    }
    if (peer->observed.dh_bits == 0) {
        peer->observed.dh_bits = tlscost_compat_agreed_dh_bits(&peer->ssl);
    }
}

static size_t server_key_bits(const tlscost_peer *peer)
{
#if defined(MBEDTLS_X509_CRT_PARSE_C)
    const mbedtls_x509_crt *certificate = peer->scenario->role == TLSCOST_CLIENT
                                              ? mbedtls_ssl_get_peer_cert(&peer->ssl)
                                              : &peer->certificate;
    return certificate == NULL ? 0 : mbedtls_pk_get_bitlen(&certificate->pk);
#else
    (void)peer;
    return 0;
#endif
}

static int confirm_handshake(tlscost_peer *peer)
{
    const tlscost_needs *needs = &peer->needs;
    const size_t modulus_bits = peer->scenario->modulus_bits;
    tlscost_observed *observed = &peer->observed;

    observed->suite_id = mbedtls_ssl_get_ciphersuite_id(mbedtls_ssl_get_ciphersuite(&peer->ssl));
    observed->key_bits = server_key_bits(peer);
    observed->encrypt_then_mac = tlscost_compat_encrypts_then_macs(&peer->ssl);
    if (observed->suite_id != peer->scenario->suite_id) {
        return TLSCOST_WRONG_SUITE;
    }
    if (observed->curve != (needs->ecdh ? peer->curve->grp_id : MBEDTLS_ECP_DP_NONE) ||
        observed->dh_bits != (needs->dh ? modulus_bits : 0)) {
        return TLSCOST_WRONG_GROUP;
    }
    if ((needs->key == TLSCOST_KEY_RSA && observed->key_bits != modulus_bits) ||
        (needs->key == TLSCOST_KEY_EC && observed->key_bits != peer->curve->bit_size)) {
        return TLSCOST_WRONG_KEY;
    }
    return 0;
}

static int shake_hands(tlscost_peer *peer)
{
    tlscost_observed *observed = &peer->observed;
    while (peer->ssl.state != MBEDTLS_SSL_HANDSHAKE_OVER) {
        const unsigned region = TLSCOST_REGION_FIRST_STEP + observed->step_count;
        if (region == TLSCOST_MAX_REGIONS) {
            return TLSCOST_TOO_MANY_STEPS;
        }
        observed->step_states[observed->step_count] = peer->ssl.state;
        const int result = measure(peer, region, tlscost_glue_step);
        if (result != 0) {
            return result;
        }
        observed->step_count++;
        note_group(peer);
    }
    return confirm_handshake(peer);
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
    peer->outgoing = flow;
    while (flow->bytes < size) {
        if (must_wait(peer, true)) {
            return MBEDTLS_ERR_SSL_WANT_WRITE;
        }
        choose_chunk(peer, size - flow->bytes);
        for (size_t i = 0; i < peer->chunk_size; i++) {
            peer->chunk[i] = payload_byte(flow->bytes + i);
        }
        const int count = measure(peer, region, tlscost_glue_write);
        if (count < 0) {
            return count;
        }
        flow->bytes += (size_t)count;
        flow->records++;
    }
    peer->outgoing = NULL;
    return 0;
}

static int receive_data(tlscost_peer *peer, unsigned region, size_t size, tlscost_flow *flow)
{
    while (flow->bytes < size) {
        if (mbedtls_ssl_get_bytes_avail(&peer->ssl) == 0 && must_wait(peer, false)) {
            return MBEDTLS_ERR_SSL_WANT_READ;
        }
        choose_chunk(peer, size - flow->bytes);
        const int count = measure(peer, region, tlscost_glue_read);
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

static int send_payload(tlscost_peer *peer)
{
    return send_data(peer, TLSCOST_REGION_SEND, peer->scenario->payload_bytes,
                     &peer->observed.payload_sent);
}

static int receive_payload(tlscost_peer *peer)
{
    return receive_data(peer, TLSCOST_REGION_RECEIVE, peer->scenario->payload_bytes,
                        &peer->observed.payload_received);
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

int tlscost_peer_run(tlscost_peer *peer)
{
    static int (*const PHASES[])(tlscost_peer *) = {set_up, shake_hands, exchange_payload,
                                                    make_transfers};
    while (peer->phase != TLSCOST_PHASE_DONE) {
        const int result = PHASES[peer->phase](peer);
        if (result != 0) {
            return result;
        }
        peer->phase++;
    }
    return 0;
}
