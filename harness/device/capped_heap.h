/* A heap of a fixed size for each peer, cut from the device's own and run by first_fit.h.
 * It supplies the functions of load.h that concern only heaps. */
#ifndef TLSCOST_CAPPED_HEAP_H
#define TLSCOST_CAPPED_HEAP_H

#include "load.h"

/* Reads `caps=CLIENT,SERVER` from a command. Returns NULL, or one word for why it is refused. */
const char *tlscost_caps_prepare(const char *command);

/* After tlscost_memory_begin. A peer with a cap of 0 keeps the device's allocator. Returns whether
 * any has a cap; the library must then be given the next two. If the device has no room for a heap,
 * that is empty, and the device's memory is marked as exhausted. */
bool tlscost_caps_open(void);
void *tlscost_capped_allocate(size_t count, size_t size);
void tlscost_capped_release(void *memory);

/* Whose heap the next allocations come from. */
void tlscost_caps_select(tlscost_role role);

/* A `cap` line, if the selected peer has one. */
void tlscost_caps_report(tlscost_output_fn output);

#endif
