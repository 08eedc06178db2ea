#include "probes.h"

#include <string.h>

void tlscost_probes_init(tlscost_probes *probes, tlscost_read_counters_fn read, void *context,
                         unsigned counter_count)
{
    memset(probes, 0, sizeof *probes);
    probes->read = read;
    probes->context = context;
    probes->counter_count = counter_count;
    probes->current = TLSCOST_NO_SPAN;
}

static bool is_counting(const tlscost_probes *probes)
{
    return probes->current != TLSCOST_NO_SPAN;
}

/* The counters stop for all bookkeeping. What is left, one reading an interval, is constant. */
static void stop_counting(void *context)
{
    tlscost_probes *probes = context;
    uint64_t now[TLSCOST_MAX_COUNTERS];
    if (!is_counting(probes)) {
        return;
    }
    probes->read(probes->context, now);
    tlscost_span *span = &probes->spans[probes->current];
    span->intervals++;
    for (unsigned i = 0; i < probes->counter_count; i++) {
        span->counts[i] += now[i] - probes->started[i];
    }
}

static void start_counting(void *context)
{
    tlscost_probes *probes = context;
    probes->read(probes->context, probes->started);
}

static void descend(tlscost_probes *probes, uintptr_t name)
{
    int index = 0;
    while (index < probes->span_count &&
           (probes->spans[index].parent != probes->current || probes->spans[index].name != name)) {
        index++;
    }
    if (index == TLSCOST_MAX_SPANS) {
        probes->overflowed = true;
        probes->current = TLSCOST_NO_SPAN;
        return;
    }
    if (index == probes->span_count) {
        probes->spans[probes->span_count++] =
            (tlscost_span){.parent = probes->current, .name = name};
    }
    probes->current = index;
}

void tlscost_probes_enter(tlscost_probes *probes, uintptr_t function)
{
    if (is_counting(probes)) {
        stop_counting(probes);
        descend(probes, function);
        start_counting(probes);
    }
}

void tlscost_probes_leave(tlscost_probes *probes)
{
    if (is_counting(probes)) {
        stop_counting(probes);
        probes->current = probes->spans[probes->current].parent;
        start_counting(probes);
    }
}

static int measure(void *context, unsigned region, tlscost_work_fn work, void *argument)
{
    tlscost_probes *probes = context;
    descend(probes, region);
    start_counting(probes);
    const int result = work(argument);
    stop_counting(probes);
    probes->current = TLSCOST_NO_SPAN;
    return result;
}

static void restart(void *context)
{
    ((tlscost_probes *)context)->span_count = 0;
}

tlscost_meter tlscost_probes_meter(tlscost_probes *probes)
{
    return (tlscost_meter){probes, measure, stop_counting, start_counting, restart, NULL};
}
