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
    mbedtls_x509_crt_init(&peer->certificate);
    mbedtls_pk_init(&peer->key);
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
    mbedtls_x509_crt_free(&peer->certificate);
    mbedtls_pk_free(&peer->key);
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
    peer->curve = mbedtls_ecp_curve_info_from_name(peer->scenario->curve);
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
    const mbedtls_x509_crt *certificate = peer->scenario->role == TLSCOST_CLIENT
                                              ? mbedtls_ssl_get_peer_cert(&peer->ssl)
                                              : &peer->certificate;
    return certificate == NULL ? 0 : mbedtls_pk_get_bitlen(&certificate->pk);
}

static int confirm_handshake(tlscost_peer *peer)
{
    const tlscost_needs *needs = &peer->needs;
    const size_t modulus_bits = peer->scenario->modulus_bits;
    tlscost_observed *observed = &peer->observed;

    observed->suite_id = mbedtls_ssl_get_ciphersuite_id(mbedtls_ssl_get_ciphersuite(&peer->ssl));
    observed->key_bits = server_key_bits(peer);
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

static void choose_chunk(tlscost_peer *peer, size_t done)
{
    const size_t left = peer->scenario->payload_bytes - done;
    peer->chunk_size = left < peer->chunk_capacity ? left : peer->chunk_capacity;
}

static int send_payload(tlscost_peer *peer)
{
    size_t *sent = &peer->observed.payload_sent;
    while (*sent < peer->scenario->payload_bytes) {
        choose_chunk(peer, *sent);
        for (size_t i = 0; i < peer->chunk_size; i++) {
            peer->chunk[i] = payload_byte(*sent + i);
        }
        const int count = measure(peer, TLSCOST_REGION_SEND, tlscost_glue_write);
        if (count < 0) {
            return count;
        }
        *sent += (size_t)count;
    }
    return 0;
}

static int receive_payload(tlscost_peer *peer)
{
    size_t *received = &peer->observed.payload_received;
    while (*received < peer->scenario->payload_bytes) {
        choose_chunk(peer, *received);
        const int count = measure(peer, TLSCOST_REGION_RECEIVE, tlscost_glue_read);
        if (count <= 0) {
            return count == 0 ? MBEDTLS_ERR_SSL_CONN_EOF : count;
        }
        for (int i = 0; i < count; i++) {
            if (peer->chunk[i] != payload_byte((*received)++)) {
                return TLSCOST_WRONG_PAYLOAD;
            }
        }
    }
    return mbedtls_ssl_get_bytes_avail(&peer->ssl) == 0 ? 0 : TLSCOST_WRONG_PAYLOAD;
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

int tlscost_peer_run(tlscost_peer *peer)
{
    static int (*const PHASES[])(tlscost_peer *) = {set_up, shake_hands, exchange_payload};
    while (peer->phase != TLSCOST_PHASE_DONE) {
        const int result = PHASES[peer->phase](peer);
        if (result != 0) {
            return result;
        }
        peer->phase++;
    }
    return 0;
}
