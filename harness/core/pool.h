/* The allocator that the library uses wherever no SDK brings its own.
 *
 * What the C library's allocator costs depends on all that was allocated before. This one takes a
 * few instructions whatever came before, so that a computation costs the same wherever it runs. */
#ifndef TLSCOST_POOL_H
#define TLSCOST_POOL_H

#include <stddef.h>
#include <string.h>

/* Blocks below this size are recycled; a connection takes only a few larger ones. */
#define TLSCOST_RECYCLED_BYTES 4096U

/* Under AddressSanitizer the headers stay poisoned, and serve as red zones. */
#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#define TLSCOST_READS_HEADERS __attribute__((no_sanitize("address")))
#define TLSCOST_POISON ASAN_POISON_MEMORY_REGION
#define TLSCOST_UNPOISON ASAN_UNPOISON_MEMORY_REGION
#else
#define TLSCOST_READS_HEADERS
#define TLSCOST_POISON(memory, size) ((void)0)
#define TLSCOST_UNPOISON(memory, size) ((void)0)
#endif

/* A library that asks as of malloc does not pay for zeroes. It also takes and frees a buffer for
 * each record, so its large blocks are recycled at once. */
#if defined(TLSCOST_LIBRARY_USES_MALLOC)
#define TLSCOST_HAND_OUT(memory, bytes) (memory)
#define TLSCOST_LARGE_FREED large_spare
#else
#define TLSCOST_HAND_OUT(memory, bytes) memset(memory, 0, bytes)
#define TLSCOST_LARGE_FREED large_freed
#endif

/* A block's header, and the unit in which blocks are measured. */
typedef struct tlscost_grain {
    size_t size;
    struct tlscost_grain *next_free;
} tlscost_grain;

typedef struct {
    tlscost_grain *free_blocks[TLSCOST_RECYCLED_BYTES / sizeof(tlscost_grain) + 1];
    tlscost_grain *large_freed;
    tlscost_grain *large_spare; /* what a first connection left to a second one */
    tlscost_grain *grains;
    size_t capacity;
    size_t used;
} tlscost_pool;

/* Forgets every block. */
static inline void tlscost_pool_reset(tlscost_pool *pool, tlscost_grain *grains, size_t capacity)
{
    TLSCOST_POISON(grains, capacity * sizeof *grains);
    memset(pool, 0, sizeof *pool);
    pool->grains = grains;
    pool->capacity = capacity;
}

static inline size_t tlscost_grains_of(size_t bytes)
{
    return (bytes + sizeof(tlscost_grain) - 1) / sizeof(tlscost_grain);
}

/* Between two connections: lets the second one have the first one's record buffers. */
static inline void tlscost_pool_reclaim(tlscost_pool *pool)
{
    pool->large_spare = pool->TLSCOST_LARGE_FREED;
    pool->large_freed = NULL;
}

/* The block is not yet zeroed, so that the caller can end in a tail call of memset. */
TLSCOST_READS_HEADERS static inline void *tlscost_pool_take(tlscost_pool *pool, size_t bytes)
{
    const size_t grains = tlscost_grains_of(bytes);
    tlscost_grain **list = &pool->large_spare;
    if (bytes < TLSCOST_RECYCLED_BYTES) {
        list = &pool->free_blocks[grains];
    } else {
        while (*list != NULL && (*list)->size != bytes) {
            list = &(*list)->next_free;
        }
    }
    tlscost_grain *taken = *list;
    if (taken != NULL) {
        *list = taken->next_free;
    } else if (bytes / sizeof *taken + 2 <= pool->capacity - pool->used) {
        taken = &pool->grains[pool->used];
        pool->used += 1 + grains;
    } else {
        return NULL;
    }
    taken->size = bytes;
    TLSCOST_UNPOISON(taken + 1, bytes);
    return taken + 1;
}

TLSCOST_READS_HEADERS static inline size_t tlscost_pool_size(const void *memory)
{
    return memory == NULL ? 0 : ((const tlscost_grain *)memory - 1)->size;
}

TLSCOST_READS_HEADERS static inline void tlscost_pool_free(tlscost_pool *pool, void *memory)
{
    if (memory == NULL) {
        return;
    }
    tlscost_grain *freed = (tlscost_grain *)memory - 1;
    const size_t bytes = freed->size;
    TLSCOST_POISON(memory, bytes);
    if (bytes < TLSCOST_RECYCLED_BYTES) {
        freed->next_free = pool->free_blocks[tlscost_grains_of(bytes)];
        pool->free_blocks[tlscost_grains_of(bytes)] = freed;
    } else {
        freed->next_free = pool->TLSCOST_LARGE_FREED;
        pool->TLSCOST_LARGE_FREED = freed;
    }
}

#endif
