#include "wire.h"

#include "compat.h"
#include "seeded.h"

#include <string.h>

static bool is_ready(void *context, bool to_send)
{
    const tlscost_wire *wire = ((tlscost_wire_end *)context)->wire;
    return to_send ? wire->written == 0 : wire->written > 0 && wire->sender != context;
}

static int put(void *context, const unsigned char *data, size_t size)
{
    tlscost_wire *wire = ((tlscost_wire_end *)context)->wire;
    const size_t room = sizeof wire->bytes - wire->written;
    const size_t count = size < room ? size : room;
    if (count == 0 || is_ready(context, false)) {
        return MBEDTLS_ERR_SSL_WANT_WRITE;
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
    const size_t waiting = wire->written - wire->read;
    const size_t count = size < waiting ? size : waiting;
    if (!is_ready(context, false)) {
        return MBEDTLS_ERR_SSL_WANT_READ;
    }
    memcpy(data, wire->bytes + wire->read, count);
    wire->read += count;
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
    return (tlscost_port){end, put, take, entropy, is_ready};
}
