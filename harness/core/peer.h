/* One TLS peer: set-up, handshake, payload, transfers, and proof of what was agreed. */
#ifndef TLSCOST_PEER_H
#define TLSCOST_PEER_H

#include "mbedtls/negotiated.h"
#include "mbedtls/resumption.h"

#if defined(TLSCOST_SETS_COOKIES)
#include <mbedtls/ssl_cookie.h>
#endif

/* Failures of the harness's own checks are positive; mbedTLS's errors are negative. */
enum {
    TLSCOST_UNSUPPORTED = 1,
    TLSCOST_WRONG_SUITE,
    TLSCOST_WRONG_GROUP,
    TLSCOST_WRONG_KEY,
    TLSCOST_WRONG_CLIENT_KEY,
    TLSCOST_NO_TICKET,
    TLSCOST_NOT_RESUMED,
    TLSCOST_WRONG_PAYLOAD,
    TLSCOST_TOO_MANY_STEPS
};

typedef enum {
    TLSCOST_PHASE_SETUP,
    TLSCOST_PHASE_HANDSHAKE,
    TLSCOST_PHASE_TICKET,
    TLSCOST_PHASE_PAYLOAD,
    TLSCOST_PHASE_TRANSFERS,
    TLSCOST_PHASE_CHAIN,
    TLSCOST_PHASE_DONE
} tlscost_phase;

typedef struct {
    mbedtls_ssl_context ssl;
    mbedtls_ssl_config config;
    tlscost_generator generator;
    mbedtls_x509_crt ca;
    mbedtls_x509_crt certificate;
    mbedtls_x509_crt_profile profile;
    mbedtls_pk_context key;
    tlscost_curve_list curves;
    int suites[2];
    tlscost_resumption resumption;
#if defined(TLSCOST_SETS_COOKIES)
    mbedtls_ssl_cookie_ctx cookies;
#endif

    const tlscost_scenario *scenario;
    tlscost_needs needs;
    const mbedtls_ecp_curve_info *curve; /* of the key agreement */
    const mbedtls_ecp_curve_info *key_curve;
    tlscost_port port;
    tlscost_meter meter;
    unsigned char *chunk; /* the caller's buffer for the payload; its size bounds a record */
    size_t chunk_capacity;
    size_t chunk_size;
    tlscost_phase phase;
    bool is_first_of_two; /* a full handshake, which is there to be resumed and is not reported */
    bool awaits_answer;
    tlscost_flow *outgoing; /* what is being sent, once the handshake is over */
    tlscost_observed observed;
} tlscost_peer;

void tlscost_peer_init(tlscost_peer *peer, const tlscost_scenario *scenario,
                       const tlscost_port *port, const tlscost_meter *meter, unsigned char *chunk,
                       size_t chunk_capacity);

/* Returns 0 once all is done and confirmed, WANT_READ or WANT_WRITE to be called again, or else
 * a failure. */
int tlscost_peer_run(tlscost_peer *peer);

int tlscost_measure(tlscost_peer *peer, unsigned region, tlscost_work_fn work);

void tlscost_peer_free(tlscost_peer *peer);

#endif
