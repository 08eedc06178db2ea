/* CPU time from PAPI, and beside it those of PAPI's events that really count. */
#ifndef TLSCOST_PAPI_COUNTERS_H
#define TLSCOST_PAPI_COUNTERS_H

#include "core/probes.h"

typedef struct {
    int event_set;
    unsigned count; /* CPU time, which comes first, included */
    bool broken;    /* a reading failed */
} tlscost_papi;

/* Prints a `counter` line for each that counts, and an `absent` line for each that does not. */
bool tlscost_papi_open(tlscost_papi *papi, const char *events);

/* A tlscost_read_counters_fn. */
void tlscost_papi_read(void *context, uint64_t *values);

#endif
