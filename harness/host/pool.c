#include "pool.h"

#include <sanitizer/asan_interface.h>
#include <string.h>

#define POOL_BYTES ((size_t)16 * 1024 * 1024)
#define GRAIN 16U
/* Blocks below this size are recycled; a connection takes only a few larger ones. */
#define RECYCLED_BYTES 4096U

/* Under AddressSanitizer the headers stay poisoned, and serve as red zones. */
#define READS_HEADERS __attribute__((no_sanitize("address")))

typedef union header {
    struct {
        size_t size;
        union header *next_free;
    } block;
    unsigned char grain[GRAIN];
} header;

static header pool[POOL_BYTES / GRAIN] __attribute__((aligned(4096)));
static size_t used_grains;
static header *free_blocks[RECYCLED_BYTES / GRAIN + 1];

void tlscost_pool_reset(void)
{
    ASAN_POISON_MEMORY_REGION(pool, sizeof pool);
    used_grains = 0;
    memset(free_blocks, 0, sizeof free_blocks);
}

static size_t grains(size_t size)
{
    return (size + GRAIN - 1) / GRAIN;
}

READS_HEADERS void *tlscost_pool_calloc(size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes >= POOL_BYTES) {
        return NULL;
    }
    header *taken = bytes < RECYCLED_BYTES ? free_blocks[grains(bytes)] : NULL;
    if (taken != NULL) {
        free_blocks[grains(bytes)] = taken->block.next_free;
    } else if (used_grains + 1 + grains(bytes) <= POOL_BYTES / GRAIN) {
        taken = &pool[used_grains];
        used_grains += 1 + grains(bytes);
    } else {
        return NULL;
    }
    taken->block.size = bytes;
    ASAN_UNPOISON_MEMORY_REGION(taken + 1, bytes);
    return memset(taken + 1, 0, bytes);
}

READS_HEADERS size_t tlscost_pool_size(const void *memory)
{
    return memory == NULL ? 0 : ((const header *)memory - 1)->block.size;
}

READS_HEADERS void tlscost_pool_free(void *memory)
{
    if (memory == NULL) {
        return;
    }
    header *freed = (header *)memory - 1;
    const size_t bytes = freed->block.size;
    ASAN_POISON_MEMORY_REGION(memory, bytes);
    if (bytes < RECYCLED_BYTES) {
        freed->block.next_free = free_blocks[grains(bytes)];
        free_blocks[grains(bytes)] = freed;
    }
}
