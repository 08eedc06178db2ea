#ifndef STUB_ESP_APP_DESC_H
#define STUB_ESP_APP_DESC_H

#include <stddef.h>

int esp_app_get_elf_sha256(char *text, size_t capacity);

#endif
