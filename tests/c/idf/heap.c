/* A heap of HEAP_BYTES, over the sanitizer's, in which each allocation costs ALLOCATION_CYCLES. */
#include "stub.h"

#include <esp_heap_caps.h>
#include <esp_mem.h>
#include <malloc.h>
#include <stdlib.h>

static size_t taken_bytes;
static failure_fn on_failure;

size_t heap_caps_get_free_size(uint32_t capabilities)
{
    (void)capabilities;
    return stub_setting("HEAP_BYTES") - taken_bytes;
}

esp_err_t heap_caps_register_failed_alloc_callback(failure_fn callback)
{
    on_failure = callback;
    return ESP_OK;
}

void *esp_mbedtls_mem_calloc(size_t count, size_t size)
{
    stub_spend(stub_setting("ALLOCATION_CYCLES"));
    if (count * size > heap_caps_get_free_size(0)) {
        on_failure(count * size, 0, __func__);
        return NULL;
    }
    void *memory = calloc(count, size);
    taken_bytes += malloc_usable_size(memory);
    return memory;
}

void esp_mbedtls_mem_free(void *memory)
{
    taken_bytes -= malloc_usable_size(memory);
    free(memory);
}
