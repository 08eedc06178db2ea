/* One TLS peer: set-up, handshake, payload, transfers, and proof of what was agreed. */
#ifndef TLSCOST_PEER_H
#define TLSCOST_PEER_H

#include "compat.h"
#include "port.h"
#include "scenario.h"

/* Failures of the harness's own checks are positive; mbedTLS's errors are negative. */
enum {
    TLSCOST_UNSUPPORTED_SUITE = 1,
    TLSCOST_UNSUPPORTED_CURVE,
    TLSCOST_WRONG_SUITE,
    TLSCOST_WRONG_GROUP,
    TLSCOST_WRONG_KEY,
    TLSCOST_WRONG_PAYLOAD,
    TLSCOST_TOO_MANY_STEPS
};

typedef enum {
    TLSCOST_PHASE_SETUP,
    TLSCOST_PHASE_HANDSHAKE,
    TLSCOST_PHASE_PAYLOAD,
    TLSCOST_PHASE_TRANSFERS,
    TLSCOST_PHASE_DONE
} tlscost_phase;

/* Application data that went one way. Only the sender counts the last two. */
typedef struct {
    size_t bytes;
    size_t records;
    size_t wire_bytes;
} tlscost_flow;

/* Read from the connection, never copied from the scenario. */
typedef struct {
    int suite_id;
    mbedtls_ecp_group_id curve;
    size_t dh_bits;
    size_t key_bits;
    bool encrypt_then_mac;
    tlscost_flow payload_sent;
    tlscost_flow payload_received;
    tlscost_flow transfers[TLSCOST_MAX_TRANSFERS];
    unsigned transfer_count;
    size_t handshake_bytes_sent;
    unsigned round_trips;
    unsigned step_count;
    int step_states[TLSCOST_MAX_REGIONS - TLSCOST_REGION_FIRST_STEP];
} tlscost_observed;

typedef struct {
    mbedtls_ssl_context ssl;
    mbedtls_ssl_config config;
    mbedtls_ctr_drbg_context generator;
    mbedtls_x509_crt certificate; /* the client's CA, or the server's own */
    mbedtls_x509_crt_profile profile;
    mbedtls_pk_context key;
    tlscost_curve_list curves;
    int suites[2];

    const tlscost_scenario *scenario;
    tlscost_needs needs;
    const mbedtls_ecp_curve_info *curve;
    tlscost_port port;
    tlscost_meter meter;
    unsigned char *chunk; /* the caller's buffer for the payload; its size bounds a record */
    size_t chunk_capacity;
    size_t chunk_size;
    tlscost_phase phase;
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

void tlscost_peer_free(tlscost_peer *peer);

#endif
