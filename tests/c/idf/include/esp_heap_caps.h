#ifndef STUB_ESP_HEAP_CAPS_H
#define STUB_ESP_HEAP_CAPS_H

#include <esp_err.h>
#include <stddef.h>
#include <stdint.h>

enum { MALLOC_CAP_INTERNAL = 1, MALLOC_CAP_8BIT = 2 };
typedef void (*failure_fn)(size_t size, uint32_t capabilities, const char *function);

size_t heap_caps_get_free_size(uint32_t capabilities);
esp_err_t heap_caps_register_failed_alloc_callback(failure_fn callback);

#endif
