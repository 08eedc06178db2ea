/* Attributes a port's counters to regions, and to the probed functions inside them. */
#ifndef TLSCOST_PROBES_H
#define TLSCOST_PROBES_H

#include "port.h"

#include <stdbool.h>
#include <stdint.h>

/* A device has one counter, and no memory to spare. */
#if !defined(TLSCOST_MAX_COUNTERS)
#define TLSCOST_MAX_COUNTERS 3
#endif
#if defined(TLSCOST_MANY_STEPS)
#define TLSCOST_MAX_SPANS (4 * TLSCOST_MAX_REGIONS)
#else
#define TLSCOST_MAX_SPANS 160
#endif
#define TLSCOST_NO_SPAN (-1)

/* A region, or a function under one chain of probed callers. Its counts leave out its children. */
typedef struct {
    int parent;
    uintptr_t name;     /* a region's number where there is no parent, else a function's address */
    uint32_t intervals; /* each holds the cost of reading the counters once */
    uint64_t counts[TLSCOST_MAX_COUNTERS];
} tlscost_span;

typedef void (*tlscost_read_counters_fn)(void *context, uint64_t *values);

typedef struct {
    tlscost_read_counters_fn read;
    void *context;
    unsigned counter_count;
    uint64_t started[TLSCOST_MAX_COUNTERS];
    int current;
    int span_count;
    bool overflowed;
    tlscost_span spans[TLSCOST_MAX_SPANS];
} tlscost_probes;

void tlscost_probes_init(tlscost_probes *probes, tlscost_read_counters_fn read, void *context,
                         unsigned counter_count);

tlscost_meter tlscost_probes_meter(tlscost_probes *probes);

/* For the compiler's function hooks. Outside a region they do nothing. */
void tlscost_probes_enter(tlscost_probes *probes, uintptr_t function);
void tlscost_probes_leave(tlscost_probes *probes);

#endif
