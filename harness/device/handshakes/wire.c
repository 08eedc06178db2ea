#include "wire.h"

#include "core/seeded.h"

#include <string.h>

static bool is_ready(void *context, bool to_send)
{
    const tlscost_wire *wire = ((tlscost_wire_end *)context)->wire;
    return to_send ? wire->written == 0 : wire->written > 0 && wire->sender != context;
}

static int put(void *context, const unsigned char *data, size_t size)
{
    tlscost_wire *wire = ((tlscost_wire_end *)context)->wire;
    const uint16_t datagram_size = (uint16_t)size;
    const size_t room = sizeof wire->bytes - wire->written;
    const size_t count = size < room ? size : room;
    if (count == 0 || is_ready(context, false) ||
        (wire->has_datagrams && sizeof datagram_size + size > room)) {
        return TLSCOST_WANT_WRITE;
    }
    if (wire->has_datagrams) {
        memcpy(wire->bytes + wire->written, &datagram_size, sizeof datagram_size);
        wire->written += sizeof datagram_size;
    }
    memcpy(wire->bytes + wire->written, data, count);
    wire->sender = context;
    wire->written += count;
    wire->bytes_moved += count;
    return (int)count;
}

static int take(void *context, unsigned char *data, size_t size)
{
    tlscost_wire *wire = ((tlscost_wire_end *)context)->wire;
    size_t waiting = wire->written - wire->read;
    if (!is_ready(context, false)) {
        return TLSCOST_WANT_READ;
    }
    if (wire->has_datagrams) {
        uint16_t datagram_size = 0;
        memcpy(&datagram_size, wire->bytes + wire->read, sizeof datagram_size);
        wire->read += sizeof datagram_size;
        waiting = datagram_size;
    }
    const size_t count = size < waiting ? size : waiting;
    memcpy(data, wire->bytes + wire->read, count);
    wire->read += wire->has_datagrams ? waiting : count;
    wire->bytes_moved += count;
    if (wire->read == wire->written) {
        wire->read = wire->written = 0;
    }
    return (int)count;
}

static int entropy(void *context, unsigned char *output, size_t size)
{
    tlscost_seeded_bytes(&((tlscost_wire_end *)context)->seed_state, output, size);
    return 0;
}

tlscost_port tlscost_wire_port(tlscost_wire_end *end)
{
    return (tlscost_port){end, put, take, entropy, is_ready, NULL};
}
