/* An allocator of the kind that small systems ship: it takes the first free block that fits, in
 * the order of addresses, and joins freed neighbours at once. Each block has a header of one grain.
 *
 * Where a block goes does not depend on the capacity, so a heap that is large enough stays so. */
#ifndef TLSCOST_FIRST_FIT_H
#define TLSCOST_FIRST_FIT_H

#include "core/pool.h"

/* Sizes are in grains, headers included. */
typedef struct {
    tlscost_grain *grains;
    size_t capacity;
    size_t top; /* all above is free */
    size_t highest_top;
    tlscost_grain *holes; /* the free blocks below the top */
} tlscost_first_fit;

typedef struct {
    size_t free_bytes;
    size_t largest_bytes; /* the most that one allocation could get */
} tlscost_room;

/* NULL if no block holds it. The memory is not zeroed. */
void *tlscost_first_fit_take(tlscost_first_fit *heap, size_t bytes);

/* Returns the size that was asked for. */
size_t tlscost_first_fit_free(tlscost_first_fit *heap, void *memory);

tlscost_room tlscost_first_fit_room(const tlscost_first_fit *heap);

#endif
