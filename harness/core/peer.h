/* One TLS peer: set-up, handshake, payload, transfers, and proof of what was agreed. */
#ifndef TLSCOST_PEER_H
#define TLSCOST_PEER_H

#include "tls.h"

/* Failures of the harness's own checks are positive; the port's and the library's are negative. */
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

/* Application data that went one way. Only the sender counts the last two. */
typedef struct {
    size_t bytes;
    size_t records;
    size_t wire_bytes;
} tlscost_flow;

typedef struct {
    tlscost_flow payload_sent;
    tlscost_flow payload_received;
    tlscost_flow transfers[TLSCOST_MAX_TRANSFERS];
    unsigned step_count;
    unsigned transfer_count;
    unsigned chain_count; /* of the certificates that were measured one by one */
    size_t handshake_bytes_sent;
    size_t largest_send;
    unsigned round_trips;
    bool awaits_answer;
} tlscost_traffic;

typedef struct {
    const tlscost_tls *tls;
    tlscost_connection *connection;
    const tlscost_scenario *scenario;
    tlscost_needs needs;
    tlscost_port port;
    tlscost_meter meter;
    unsigned char *chunk; /* the caller's buffer for the payload; its size bounds a record */
    size_t chunk_capacity;
    tlscost_phase phase;
    bool is_first_of_two; /* a full handshake, which is there to be resumed and is not reported */
    /* Under a fragment length: the longest handshake record of either connection. */
    uint8_t longest_message_type;
    uint16_t longest_record_bytes;
    tlscost_flow *outgoing; /* what is being sent, once the handshake is over */
    tlscost_negotiated negotiated;
    tlscost_traffic traffic;
} tlscost_peer;

void tlscost_peer_init(tlscost_peer *peer, const tlscost_tls *tls, const tlscost_scenario *scenario,
                       const tlscost_port *port, const tlscost_meter *meter, unsigned char *chunk,
                       size_t chunk_capacity);

/* Returns 0 once all is done and confirmed, WANT_READ or WANT_WRITE to be called again, or else
 * a failure. */
int tlscost_peer_run(tlscost_peer *peer);

void tlscost_peer_free(tlscost_peer *peer);

#endif
