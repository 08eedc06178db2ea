/* Costs a user's chain certificate by certificate, once the connection has done all else. */
#ifndef TLSCOST_CHAIN_H
#define TLSCOST_CHAIN_H

#include "core/peer.h"

#if defined(TLSCOST_COSTS_CHAIN)

/* During the set-up: has the handshake tell which certificate vouched for which. */
void tlscost_chain_watch(tlscost_peer *peer);

/* A phase of tlscost_peer_run. Without the user's own keys, it does nothing. */
int tlscost_chain_cost(tlscost_peer *peer);

#else

static inline void tlscost_chain_watch(tlscost_peer *peer)
{
    (void)peer;
}

static inline int tlscost_chain_cost(tlscost_peer *peer)
{
    (void)peer;
    return 0;
}

#endif

#endif
