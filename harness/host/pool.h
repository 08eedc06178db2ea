/* The allocator that mbedTLS uses on the host.
 *
 * What the C library's allocator costs depends on all that was allocated before. This one takes a
 * few instructions whatever came before, so that a computation costs the same wherever it runs. */
#ifndef TLSCOST_POOL_H
#define TLSCOST_POOL_H

#include <stddef.h>

/* Forgets every block. */
void tlscost_pool_reset(void);

void *tlscost_pool_calloc(size_t count, size_t size);
void tlscost_pool_free(void *memory);
size_t tlscost_pool_size(const void *memory);

#endif
