/* The memory between two peers that take turns in one thread. It holds one flight, or one record.
 *
 * The same bytes serve as both peers' payload buffer: a sender fills it only while the wire is
 * empty, and the library has taken a whole record off the wire before it hands over the data. */
#ifndef TLSCOST_WIRE_H
#define TLSCOST_WIRE_H

#include "core/port.h"
#include "core/scenario.h"

#include <stdint.h>

#define TLSCOST_MOST_RECORD_OVERHEAD 192

typedef struct {
    bool has_datagrams; /* then each lies behind its size */
    const void *sender;
    size_t written;
    size_t read;
    size_t bytes_moved;
    unsigned char bytes[TLSCOST_FULL_RECORD_BYTES + TLSCOST_MOST_RECORD_OVERHEAD];
} tlscost_wire;

typedef struct {
    tlscost_wire *wire;
    uint64_t seed_state;
} tlscost_wire_end;

tlscost_port tlscost_wire_port(tlscost_wire_end *end);

#endif
