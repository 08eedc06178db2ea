#include "seeded.h"

/* 2025-01-01T00:00:00Z, inside the validity of every generated certificate. */
#define FIXED_TIME 1735689600

uint64_t tlscost_seeded_state(uint64_t seed, tlscost_role role)
{
    return 2 * seed + (role == TLSCOST_SERVER);
}

/* No secret: the seed's eight bytes, counted up at each repeat. The DRBG does the mixing. */
void tlscost_seeded_bytes(uint64_t *state, unsigned char *output, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        output[i] = (unsigned char)((*state + i / 8) >> (8 * (i % 8)));
    }
    *state += size;
}

time_t tlscost_fixed_time(time_t *copy)
{
    if (copy != NULL) {
        *copy = FIXED_TIME;
    }
    return FIXED_TIME;
}
