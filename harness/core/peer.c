#include "peer.h"

#include "mbedtls/chain.h"
#include "mbedtls/datagrams.h"
#include "mbedtls/psa_state.h"
#include "mbedtls/setup.h"
#include "mbedtls/unsupported.h"
#include "payload.h"

#include <string.h>

static void init_connection(tlscost_peer *peer)
{
    mbedtls_ssl_init(&peer->ssl);
    mbedtls_ssl_config_init(&peer->config);
    tlscost_generator_init(&peer->generator);
#if defined(TLSCOST_HAS_CERTIFICATES)
    mbedtls_x509_crt_init(&peer->ca);
    mbedtls_x509_crt_init(&peer->certificate);
    mbedtls_pk_init(&peer->key);
#endif
#if defined(TLSCOST_SETS_COOKIES)
    mbedtls_ssl_cookie_init(&peer->cookies);
#endif
}

static void free_connection(tlscost_peer *peer)
{
    mbedtls_ssl_free(&peer->ssl);
    mbedtls_ssl_config_free(&peer->config);
    tlscost_generator_free(&peer->generator);
#if defined(TLSCOST_HAS_CERTIFICATES)
    mbedtls_x509_crt_free(&peer->ca);
    mbedtls_x509_crt_free(&peer->certificate);
    mbedtls_pk_free(&peer->key);
#endif
#if defined(TLSCOST_SETS_COOKIES)
    mbedtls_ssl_cookie_free(&peer->cookies);
#endif
}

void tlscost_peer_init(tlscost_peer *peer, const tlscost_scenario *scenario,
                       const tlscost_port *port, const tlscost_meter *meter, unsigned char *chunk,
                       size_t chunk_capacity)
{
    memset(peer, 0, sizeof *peer);
    init_connection(peer);
    peer->scenario = scenario;
    peer->port = *port;
    peer->meter = *meter;
    peer->chunk = chunk;
    peer->chunk_capacity = chunk_capacity;
    peer->is_first_of_two = scenario->variant.resume != TLSCOST_RESUME_NONE;
}

void tlscost_peer_free(tlscost_peer *peer)
{
    free_connection(peer);
#if defined(TLSCOST_HAS_RESUMPTION)
    tlscost_resumption_free(&peer->resumption);
#endif
}

int tlscost_measure(tlscost_peer *peer, unsigned region, tlscost_work_fn work)
{
    return peer->meter.measure(peer->meter.context, region, work, peer);
}

/* The profiler takes the own cost of any `tlscost_glue_*` function out of a call graph. */
static int tlscost_glue_step(void *argument)
{
    return mbedtls_ssl_handshake_step(&((tlscost_peer *)argument)->ssl);
}

#if defined(TLSCOST_SETS_COOKIES)
static int tlscost_glue_start_over(void *argument)
{
    return tlscost_datagrams_start_over(argument);
}
#endif

static int set_up(tlscost_peer *peer)
{
    const tlscost_scenario *scenario = peer->scenario;
    const char *group = scenario->variant.group;
    if (tlscost_lack(scenario) != NULL) {
        return TLSCOST_UNSUPPORTED;
    }
    (void)tlscost_suite_needs(scenario->suite_id, &scenario->variant, &peer->needs);
    peer->key_curve = tlscost_compat_find_curve(scenario->curve);
    peer->curve = *group == '\0' ? peer->key_curve : tlscost_compat_find_curve(group);
    return tlscost_measure(peer, TLSCOST_REGION_SETUP, tlscost_set_up);
}

static bool is_levels_key(const tlscost_peer *peer, tlscost_key_type type, tlscost_role owner)
{
    const size_t bits = peer->observed.key_bits[owner];
    if (type == TLSCOST_KEY_NONE || peer->observed.resumed) {
        return bits == 0;
    }
    if (peer->scenario->modulus_bits == 0) {
        return bits != 0;
    }
    return bits ==
           (type == TLSCOST_KEY_RSA ? peer->scenario->modulus_bits : peer->key_curve->bit_size);
}

static bool is_asked_group(const tlscost_peer *peer)
{
    const tlscost_scenario *scenario = peer->scenario;
    const tlscost_observed *observed = &peer->observed;
    const bool agrees = !observed->resumed || scenario->variant.protocol == TLSCOST_TLS13;
    if (observed->curve !=
        (agrees && peer->needs.ecdh ? peer->curve->grp_id : MBEDTLS_ECP_DP_NONE)) {
        return false;
    }
    if (!agrees || !peer->needs.dh) {
        return observed->dh_bits == 0;
    }
    /* Only the profiler knows the size of a group that is not the level's. */
    const bool is_levels = scenario->variant.group[0] == '\0' && scenario->modulus_bits != 0;
    return is_levels ? observed->dh_bits == scenario->modulus_bits : observed->dh_bits != 0;
}

static int confirm_handshake(const tlscost_peer *peer)
{
    const tlscost_variant *variant = &peer->scenario->variant;
    const tlscost_key_type client_key = variant->client_auth ? peer->needs.ca : TLSCOST_KEY_NONE;
    if (peer->observed.resumed !=
        (variant->resume != TLSCOST_RESUME_NONE && !peer->is_first_of_two)) {
        return TLSCOST_NOT_RESUMED;
    }
    if (peer->scenario->guest != NULL) {
        return 0;
    }
    if (peer->observed.suite_id != peer->scenario->suite_id) {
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

static int take_step(tlscost_peer *peer, unsigned region)
{
    const int result = tlscost_measure(peer, region, tlscost_glue_step);
#if defined(TLSCOST_SETS_COOKIES)
    if (result == MBEDTLS_ERR_SSL_HELLO_VERIFY_REQUIRED) {
        return tlscost_measure(peer, region, tlscost_glue_start_over);
    }
#endif
#if defined(MBEDTLS_ECP_RESTARTABLE)
    /* The application has the processor back, so what follows is a step of its own. */
    if (result == MBEDTLS_ERR_SSL_CRYPTO_IN_PROGRESS) {
        return 0;
    }
#endif
    return result;
}

static int shake_hands(tlscost_peer *peer)
{
    tlscost_observed *observed = &peer->observed;
    while (peer->ssl.state != MBEDTLS_SSL_HANDSHAKE_OVER) {
        const unsigned region = TLSCOST_REGION_FIRST_STEP + observed->step_count;
        if (region == TLSCOST_MAX_REGIONS) {
            return TLSCOST_TOO_MANY_STEPS;
        }
        observed->step_states[observed->step_count] = (unsigned char)peer->ssl.state;
        const int result = take_step(peer, region);
        if (result != 0) {
            return result;
        }
        observed->step_count++;
        tlscost_observe_step(observed, &peer->ssl);
    }
    tlscost_observe_outcome(observed, &peer->ssl);
    return confirm_handshake(peer);
}

/* Only the session outlives the first connection, so nothing that it computed flatters the second.
 */
static int start_again(tlscost_peer *peer)
{
#if defined(MBEDTLS_SSL_CLI_C)
    if (peer->scenario->role == TLSCOST_CLIENT) {
        const int result = tlscost_resumption_keep(&peer->resumption, &peer->ssl);
        if (result != 0) {
            return result;
        }
        if (peer->scenario->variant.resume == TLSCOST_RESUME_TICKET &&
            !tlscost_resumption_has_ticket(&peer->resumption)) {
            return TLSCOST_NO_TICKET;
        }
    }
#endif
    const int result = peer->port.reconnect == NULL ? 0 : peer->port.reconnect(peer->port.context);
    if (result != 0) {
        return result;
    }
    free_connection(peer);
    init_connection(peer);
    memset(&peer->observed, 0, sizeof peer->observed);
    peer->awaits_answer = false;
    peer->is_first_of_two = false;
    peer->phase = TLSCOST_PHASE_SETUP;
    peer->meter.restart(peer->meter.context);
    return 0;
}

int tlscost_peer_run(tlscost_peer *peer)
{
    static int (*const PHASES[])(tlscost_peer *) = {set_up,
                                                    shake_hands,
                                                    tlscost_await_ticket,
                                                    tlscost_exchange_payload,
                                                    tlscost_make_transfers,
                                                    tlscost_chain_cost};
    int result = 0;
    tlscost_psa_draw_from(&peer->generator);
    while (result == 0 && peer->phase != TLSCOST_PHASE_DONE) {
        result = PHASES[peer->phase](peer);
        if (result == 0 && ++peer->phase == TLSCOST_PHASE_DONE && peer->is_first_of_two) {
            result = start_again(peer);
        }
    }
    return result;
}
