/* The application data of a connection. Each is a phase of tlscost_peer_run. */
#ifndef TLSCOST_PAYLOAD_H
#define TLSCOST_PAYLOAD_H

#include "peer.h"

/* TLS 1.3's ticket comes after the handshake, by way of reading. */
int tlscost_await_ticket(tlscost_peer *peer);

int tlscost_exchange_payload(tlscost_peer *peer);

int tlscost_make_transfers(tlscost_peer *peer);

#endif
