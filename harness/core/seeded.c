#include "seeded.h"

static time_t instant = TLSCOST_USUAL_TIME;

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
        *copy = instant;
    }
    return instant;
}

void tlscost_set_fixed_time(time_t time)
{
    instant = time;
}
