#ifndef STUB_ESP_ERR_H
#define STUB_ESP_ERR_H

#include <assert.h>

typedef int esp_err_t;
enum { ESP_OK, ESP_FAIL, ESP_ERR_NO_MEM };

#define ESP_ERROR_CHECK(result) assert((result) == ESP_OK)

#endif
