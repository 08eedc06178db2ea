/* The library's heap on a device. Both peers share it, and each block counts for the one at work.
 */
#ifndef TLSCOST_MEMORY_H
#define TLSCOST_MEMORY_H

#include "core/heap.h"

#include <stdbool.h>

typedef struct {
    tlscost_heap *meter;
    bool exhausted;
} tlscost_memory;

/* One variable and no argument, since the library's hooks take no context. */
extern tlscost_memory tlscost_device_memory;

/* The device's own allocator. */
void *tlscost_memory_allocate(size_t count, size_t size);
void tlscost_memory_release(void *memory);

/* Before each connection: hands the library the allocator. Returns how many bytes are free. */
size_t tlscost_memory_begin(void);

/* Between two connections of one peer: lets the second have what the first one freed. */
void tlscost_memory_reclaim(void);

/* The least memory in which the connection would have run, or 0 if the allocator cannot tell. */
size_t tlscost_memory_needed(void);

#endif
