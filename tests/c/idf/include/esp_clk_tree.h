#ifndef STUB_ESP_CLK_TREE_H
#define STUB_ESP_CLK_TREE_H

#include <esp_err.h>
#include <stdint.h>

enum { SOC_MOD_CLK_CPU, ESP_CLK_TREE_SRC_FREQ_PRECISION_CACHED };

esp_err_t esp_clk_tree_src_get_freq_hz(int clock, int precision, uint32_t *hertz);

#endif
