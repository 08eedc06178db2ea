/* What the parts of the stub for ESP-IDF share. */
#ifndef STUB_STUB_H
#define STUB_STUB_H

#include <stdbool.h>
#include <stdint.h>

/* The number in this environment variable, which the test always sets. */
uint64_t stub_setting(const char *name);

void stub_spend(uint64_t cycles);
bool stub_is_sending(void);

#endif
