#include "capped_heap.h"

#include "first_fit.h"
#include "memory.h"
#include "request.h"

typedef struct {
    size_t cap_bytes;
    size_t in_force_bytes; /* the cap, until it is lifted */
    tlscost_first_fit heap;
    size_t allocations;
    /* The first allocation that failed, counted from 1. */
    size_t failed_number;
    size_t failed_bytes;
    tlscost_room room_then;
} capped;

static struct {
    capped peers[2];
    capped *selected;
    tlscost_heap excluded;
} caps;

const char *tlscost_caps_prepare(const char *command)
{
    memset(&caps, 0, sizeof caps);
    caps.selected = caps.peers;
    uint32_t bytes[2] = {0, 0};
    if (tlscost_has_field(command, "caps") && !tlscost_read_numbers(command, "caps", bytes, 2)) {
        return "malformed";
    }
    caps.peers[TLSCOST_CLIENT].cap_bytes = bytes[TLSCOST_CLIENT];
    caps.peers[TLSCOST_SERVER].cap_bytes = bytes[TLSCOST_SERVER];
    return NULL;
}

bool tlscost_caps_open(void)
{
    tlscost_device_memory.meter = &caps.excluded;
    for (size_t role = 0; role < 2; role++) {
        capped *peer = &caps.peers[role];
        peer->allocations = 0;
        peer->in_force_bytes = peer->cap_bytes;
        if (peer->cap_bytes != 0) {
            peer->heap.grains = tlscost_memory_allocate(1, peer->cap_bytes);
        }
        if (peer->heap.grains != NULL) {
            peer->heap.capacity = peer->cap_bytes / sizeof(tlscost_grain);
        }
    }
    return caps.peers[0].cap_bytes != 0 || caps.peers[1].cap_bytes != 0;
}

void tlscost_caps_select(tlscost_role role)
{
    caps.selected = &caps.peers[role];
}

static void *take(capped *peer, size_t bytes)
{
    void *memory = tlscost_first_fit_take(&peer->heap, bytes);
    peer->allocations++;
    if (memory == NULL && peer->failed_number == 0) {
        peer->failed_number = peer->allocations;
        peer->failed_bytes = bytes;
        peer->room_then = tlscost_first_fit_room(&peer->heap);
    }
    return memory;
}

void *tlscost_capped_allocate(size_t count, size_t size)
{
    size_t bytes = 0;
    if (caps.selected->in_force_bytes == 0) {
        return tlscost_memory_allocate(count, size);
    }
    void *memory = __builtin_mul_overflow(count, size, &bytes) ? NULL : take(caps.selected, bytes);
    if (memory == NULL) {
        return NULL;
    }
    tlscost_heap_allocated(tlscost_device_memory.meter, bytes);
    return TLSCOST_HAND_OUT(memory, bytes);
}

/* By address, since either peer may be the one that frees what the library shares. */
void tlscost_capped_release(void *memory)
{
    for (capped *peer = caps.peers; peer < caps.peers + 2; peer++) {
        const uintptr_t offset = (uintptr_t)memory - (uintptr_t)peer->heap.grains;
        if (offset - 1 < peer->heap.capacity * sizeof(tlscost_grain)) {
            tlscost_heap_released(tlscost_device_memory.meter,
                                  tlscost_first_fit_free(&peer->heap, memory));
            return;
        }
    }
    tlscost_memory_release(memory);
}

void tlscost_load_reserve(size_t bytes)
{
    if (caps.selected->cap_bytes != 0 && bytes != 0) {
        (void)take(caps.selected, bytes);
    }
}

void tlscost_load_seal(void)
{
    caps.selected->in_force_bytes = 0;
}

void tlscost_caps_report(tlscost_output_fn output)
{
    const capped *peer = caps.selected;
    if (peer->cap_bytes != 0) {
        tlscost_report(output,
                       "cap bytes=%zu reached_bytes=%zu failed_number=%zu failed_bytes=%zu "
                       "free_bytes=%zu largest_bytes=%zu",
                       peer->cap_bytes, peer->heap.highest_top * sizeof(tlscost_grain),
                       peer->failed_number, peer->failed_bytes, peer->room_then.free_bytes,
                       peer->room_then.largest_bytes);
    }
}

void tlscost_load_close_heaps(void)
{
    tlscost_device_memory.meter = &caps.excluded;
    for (capped *peer = caps.peers; peer < caps.peers + 2; peer++) {
        tlscost_memory_release(peer->heap.grains);
        peer->heap = (tlscost_first_fit){0};
    }
}
