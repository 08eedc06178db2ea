/* The heap meter. It counts the bytes that the library asks for, without an allocator's headers. */
#ifndef TLSCOST_HEAP_H
#define TLSCOST_HEAP_H

#include <stddef.h>

typedef struct {
    size_t in_use;
    size_t peak;
    size_t largest;
} tlscost_heap;

/* Notes a moment with `in_use` bytes taken and a block of `block` bytes among them. */
static inline void tlscost_heap_note(tlscost_heap *heap, size_t in_use, size_t block)
{
    heap->peak = in_use > heap->peak ? in_use : heap->peak;
    heap->largest = block > heap->largest ? block : heap->largest;
}

static inline void tlscost_heap_forget_peak(tlscost_heap *heap)
{
    *heap = (tlscost_heap){.in_use = heap->in_use, .peak = heap->in_use};
}

static inline void tlscost_heap_allocated(tlscost_heap *heap, size_t size)
{
    heap->in_use += size;
    tlscost_heap_note(heap, heap->in_use, size);
}

static inline void tlscost_heap_released(tlscost_heap *heap, size_t size)
{
    heap->in_use -= size;
}

#endif
