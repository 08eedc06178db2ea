/* What the parts of the stand-in for ESP-IDF share. */
#ifndef STAND_IN_STAND_IN_H
#define STAND_IN_STAND_IN_H

#include <stdbool.h>
#include <stdint.h>

/* The number in this environment variable, which the test always sets. */
uint64_t stand_in_setting(const char *name);

void stand_in_spend(uint64_t cycles);
bool stand_in_is_sending(void);

#endif
