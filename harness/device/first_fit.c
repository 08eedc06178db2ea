#include "first_fit.h"

/* A hole's header holds its grains and the next hole. A taken block's holds the bytes that were
 * asked for, and the block's end. */

/* What would be left of a hole goes with the block, unless it could hold a header and a grain. */
#define LEAST_HOLE_GRAINS 2U

void *tlscost_first_fit_take(tlscost_first_fit *heap, size_t bytes)
{
    if (bytes / sizeof(tlscost_grain) >= heap->capacity) {
        return NULL;
    }
    size_t grains = 1 + tlscost_grains_of(bytes);
    tlscost_grain **link = &heap->holes;
    while (*link != NULL && (*link)->size < grains) {
        link = &(*link)->next_free;
    }
    tlscost_grain *block = *link;
    if (block == NULL) {
        if (grains > heap->capacity - heap->top) {
            return NULL;
        }
        block = heap->grains + heap->top;
        heap->top += grains;
        heap->highest_top = heap->top > heap->highest_top ? heap->top : heap->highest_top;
    } else if (block->size - grains >= LEAST_HOLE_GRAINS) {
        block[grains] = (tlscost_grain){block->size - grains, block->next_free};
        *link = block + grains;
    } else {
        grains = block->size;
        *link = block->next_free;
    }
    *block = (tlscost_grain){bytes, block + grains};
    return block + 1;
}

size_t tlscost_first_fit_free(tlscost_first_fit *heap, void *memory)
{
    tlscost_grain *start = (tlscost_grain *)memory - 1;
    tlscost_grain *end = start->next_free;
    const size_t bytes = start->size;
    tlscost_grain **link = &heap->holes;
    while (*link != NULL && *link + (*link)->size < start) {
        link = &(*link)->next_free;
    }
    tlscost_grain *next = *link;
    if (next != NULL && next < start) {
        start = next;
        next = next->next_free;
    }
    if (next != NULL && next == end) {
        end += next->size;
        next = next->next_free;
    }
    if (end == heap->grains + heap->top) {
        heap->top = (size_t)(start - heap->grains);
        *link = NULL;
    } else {
        *start = (tlscost_grain){(size_t)(end - start), next};
        *link = start;
    }
    return bytes;
}

tlscost_room tlscost_first_fit_room(const tlscost_first_fit *heap)
{
    size_t all = heap->capacity - heap->top;
    size_t largest = all;
    for (const tlscost_grain *hole = heap->holes; hole != NULL; hole = hole->next_free) {
        all += hole->size;
        largest = hole->size > largest ? hole->size : largest;
    }
    return (tlscost_room){all * sizeof(tlscost_grain),
                          (largest - (largest > 0)) * sizeof(tlscost_grain)};
}
