/* What DTLS adds to a peer: cookies, timers, an MTU and connection ids. */
#ifndef TLSCOST_DATAGRAMS_H
#define TLSCOST_DATAGRAMS_H

#include "core/peer.h"

/* Stages of the set-up: one before the context is created, and one after. TLS skips both. */
int tlscost_datagrams_configure(tlscost_peer *peer);
int tlscost_datagrams_attach(tlscost_peer *peer);

/* A server that has sent its cookie forgets the client, and waits for a second ClientHello. */
int tlscost_datagrams_start_over(tlscost_peer *peer);

#endif
