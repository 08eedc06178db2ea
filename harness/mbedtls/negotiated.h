/* What a connection really did. It is read from mbedTLS, and never copied from the scenario. */
#ifndef TLSCOST_OBSERVED_H
#define TLSCOST_OBSERVED_H

#include "core/port.h"
#include "core/scenario.h"
#include "features.h"

/* A leaf, mbedTLS's usual limit of intermediates, and a root. */
#define TLSCOST_MAX_PATH 10

/* Application data that went one way. Only the sender counts the last two. */
typedef struct {
    size_t bytes;
    size_t records;
    size_t wire_bytes;
} tlscost_flow;

typedef struct {
    int suite_id;
    const char *protocol;
    bool resumed;
    mbedtls_ecp_group_id curve;
    size_t dh_bits;
    size_t key_bits[2]; /* of the certificate that each role showed */
    bool encrypt_then_mac;
    size_t connection_id_bytes;
    size_t record_bytes; /* the most data that one record may carry */
    tlscost_flow payload_sent;
    tlscost_flow payload_received;
    tlscost_flow transfers[TLSCOST_MAX_TRANSFERS];
    unsigned transfer_count;
    const mbedtls_x509_crt *path[TLSCOST_MAX_PATH]; /* from the leaf to the trusted root */
    unsigned chain_count; /* of the certificates that were costed one by one */
    size_t handshake_bytes_sent;
    size_t largest_send;
    unsigned round_trips;
    unsigned step_count;
    unsigned char step_states[TLSCOST_MAX_REGIONS - TLSCOST_REGION_FIRST_STEP];
} tlscost_observed;

/* After each step, since the last one frees the handshake's state. */
void tlscost_observe_step(tlscost_observed *observed, const mbedtls_ssl_context *ssl);

void tlscost_observe_outcome(tlscost_observed *observed, mbedtls_ssl_context *ssl);

#endif
