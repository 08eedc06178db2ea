/* memory.h without an SDK: the pool, over what the linker script leaves free. */
#include "core/pool.h"
#include "device/memory.h"
#include "device/program.h"

#include <string.h>

extern tlscost_grain heap_start[] __asm__("__heap_start");
extern tlscost_grain heap_end[] __asm__("__heap_end");

/* On RISC-V, memset is quicker at a multiple of 16, so no new variable may shift the heap. It
 * starts this far past one. Either 0 or 8 is as true, and each program keeps that of its reference
 * results: for handshakes, those of 2.28. */
#if !defined(TLSCOST_HEAP_OFFSET)
#define TLSCOST_HEAP_OFFSET 8U
#endif

static tlscost_pool pool;

void *tlscost_memory_allocate(size_t count, size_t size)
{
    size_t bytes = 0;
    void *memory =
        __builtin_mul_overflow(count, size, &bytes) ? NULL : tlscost_pool_take(&pool, bytes);
    if (memory == NULL) {
        tlscost_device_memory.exhausted = true;
        return NULL;
    }
    tlscost_heap_allocated(tlscost_device_memory.meter, bytes);
    return TLSCOST_HAND_OUT(memory, bytes);
}

void tlscost_memory_release(void *memory)
{
    tlscost_heap_released(tlscost_device_memory.meter, tlscost_pool_size(memory));
    tlscost_pool_free(&pool, memory);
}

size_t tlscost_memory_begin(void)
{
    const uintptr_t gap = ((uintptr_t)heap_start + TLSCOST_HEAP_OFFSET) % 16;
    tlscost_grain *start = heap_start + gap / sizeof *heap_start;
    const size_t capacity = ((uintptr_t)heap_end - (uintptr_t)start) / sizeof *start;
    tlscost_pool_reset(&pool, start, capacity);
    tlscost_program_use_allocator(tlscost_memory_allocate, tlscost_memory_release);
    return capacity * sizeof *heap_start;
}

size_t tlscost_memory_needed(void)
{
    /* The pool's test for room rounds up by a grain. */
    return (pool.used + 1) * sizeof(tlscost_grain);
}

void tlscost_memory_reclaim(void)
{
    tlscost_pool_reclaim(&pool);
}
