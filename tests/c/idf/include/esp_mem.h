#ifndef STUB_ESP_MEM_H
#define STUB_ESP_MEM_H

#include <stddef.h>

void *esp_mbedtls_mem_calloc(size_t count, size_t size);
void esp_mbedtls_mem_free(void *memory);

#endif
