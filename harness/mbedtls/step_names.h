#ifndef TLSCOST_STEP_NAMES_H
#define TLSCOST_STEP_NAMES_H

#include "core/peer.h"

/* The name of a handshake's step, counted from 0. Several may have the same one. */
const char *tlscost_step_name(const tlscost_peer *peer, unsigned step);

#endif
