/* The randomness and the time of a repeatable run. Neither may reach a real connection. */
#ifndef TLSCOST_SEEDED_H
#define TLSCOST_SEEDED_H

#include "scenario.h"

#include <stdint.h>
#include <time.h>

/* 2025-01-01T00:00:00Z, inside the validity of every generated certificate. */
#define TLSCOST_USUAL_TIME 1735689600

uint64_t tlscost_seeded_state(uint64_t seed, tlscost_role role);

void tlscost_seeded_bytes(uint64_t *state, unsigned char *output, size_t size);

time_t tlscost_fixed_time(time_t *copy);

/* For a chain of the user's, which may be valid at other times. */
void tlscost_set_fixed_time(time_t time);

#endif
