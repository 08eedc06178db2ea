/* Makes a board's 32-bit counter into one that never wraps. */
#ifndef TLSCOST_COUNTER_H
#define TLSCOST_COUNTER_H

#include "board.h"

typedef struct {
    const tlscost_clock *clock;
    uint32_t last_ticks;
    uint64_t last_rough_ticks;
    uint64_t total;
} tlscost_counter;

/* What `rounds` of the board's loop read, by the counter and by the second clock. */
typedef struct {
    uint32_t rounds;
    uint64_t counted;
    uint64_t rough;
} tlscost_proof;

/* A tlscost_read_counters_fn. Its own arithmetic, whose length varies, is not counted. */
void tlscost_counter_read(void *counter, uint64_t *value);

tlscost_proof tlscost_counter_prove(tlscost_counter *counter, uint32_t rounds);

#endif
