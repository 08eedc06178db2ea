/* The randomness and the time of a repeatable run. Neither may reach a real connection. */
#ifndef TLSCOST_SEEDED_H
#define TLSCOST_SEEDED_H

#include "scenario.h"

#include <stdint.h>
#include <time.h>

uint64_t tlscost_seeded_state(uint64_t seed, tlscost_role role);

void tlscost_seeded_bytes(uint64_t *state, unsigned char *output, size_t size);

time_t tlscost_fixed_time(time_t *copy);

#endif
