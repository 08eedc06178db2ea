/* memory.h over the allocator that the SDK gives mbedTLS, whose cost is part of the real cost. */
#include "device/memory.h"
#include "device/program.h"

#include <esp_heap_caps.h>
#include <esp_mem.h>

/* The SDK knows only a block's rounded size, so a word before it keeps the size asked for. That
 * leaves the block on a word, which is all that the SDK's heap promises. */
typedef size_t header;

void *tlscost_memory_allocate(size_t count, size_t size)
{
    size_t bytes = 0;
    const bool is_too_large =
        __builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX - sizeof(header);
    header *block = is_too_large ? NULL : esp_mbedtls_mem_calloc(1, sizeof(header) + bytes);
    if (block == NULL) {
        tlscost_device_memory.exhausted = true;
        return NULL;
    }
    *block = bytes;
    tlscost_heap_allocated(tlscost_device_memory.meter, bytes);
    return block + 1;
}

void tlscost_memory_release(void *memory)
{
    if (memory != NULL) {
        header *block = (header *)memory - 1;
        tlscost_heap_released(tlscost_device_memory.meter, *block);
        esp_mbedtls_mem_free(block);
    }
}

/* The accelerators' drivers take their DMA descriptors from the heap directly. */
static void note_failure(size_t size, uint32_t capabilities, const char *function)
{
    (void)size;
    (void)capabilities;
    (void)function;
    tlscost_device_memory.exhausted = true;
}

size_t tlscost_memory_begin(void)
{
    (void)heap_caps_register_failed_alloc_callback(note_failure);
    tlscost_program_use_allocator(tlscost_memory_allocate, tlscost_memory_release);
    return heap_caps_get_free_size(MALLOC_CAP_INTERNAL | MALLOC_CAP_8BIT);
}

size_t tlscost_memory_needed(void)
{
    return 0;
}

void tlscost_memory_reclaim(void)
{
}
