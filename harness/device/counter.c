#include "counter.h"

#define SHORT_LOOP_ROUNDS 1000

static uint64_t in_counts(const tlscost_clock *clock, uint64_t ticks)
{
    return (ticks * clock->tick_ratio[1] + clock->tick_ratio[0] / 2) / clock->tick_ratio[0];
}

void tlscost_counter_read(void *context, uint64_t *value)
{
    tlscost_counter *counter = context;
    const tlscost_clock *clock = counter->clock;
    const uint32_t ticks = clock->ticks() - counter->last_ticks;
    const uint64_t rough_ticks = clock->rough_ticks();

    /* The second clock tells how often the first has wrapped, without a need for interrupts. */
    const uint64_t lost = rough_ticks - counter->last_rough_ticks - ticks + (UINT64_C(1) << 31U);
    counter->total += in_counts(clock, (lost & ~(uint64_t)UINT32_MAX) + ticks);
    counter->last_rough_ticks = rough_ticks;
    *value = counter->total;
    counter->last_ticks = clock->ticks();
}

__attribute__((noinline)) static tlscost_proof time_loop(tlscost_counter *counter, uint32_t rounds)
{
    uint64_t before = 0;
    uint64_t after = 0;
    tlscost_counter_read(counter, &before);
    const uint64_t rough_before = counter->last_rough_ticks;
    counter->clock->spin(rounds);
    tlscost_counter_read(counter, &after);
    return (tlscost_proof){rounds, after - before, counter->last_rough_ticks - rough_before};
}

tlscost_proof tlscost_counter_prove(tlscost_counter *counter, uint32_t rounds)
{
    /* The first run fills any cache. The difference of the others leaves out the calls. */
    (void)time_loop(counter, SHORT_LOOP_ROUNDS);
    const tlscost_proof base = time_loop(counter, SHORT_LOOP_ROUNDS);
    const tlscost_proof whole = time_loop(counter, SHORT_LOOP_ROUNDS + rounds);
    const uint64_t rough = whole.rough > base.rough ? whole.rough - base.rough : 0;
    return (tlscost_proof){rounds, whole.counted - base.counted, in_counts(counter->clock, rough)};
}
