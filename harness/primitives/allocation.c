/* The build points an algorithm's calls of the C library's allocator here, at the metered heap. */
#include "mbedtls/compat.h"

void *tlscost_calloc(size_t count, size_t size)
{
    return mbedtls_calloc(count, size);
}

void *tlscost_malloc(size_t size)
{
    return mbedtls_calloc(1, size);
}

void tlscost_free(void *memory)
{
    mbedtls_free(memory);
}
