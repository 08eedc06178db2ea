/* The jobs of `client-papi` and `server-papi`, whose library calls a hook around each operation. */
#include "core/report.h"
#include "host/connection.h"
#include "host/platform.h"
#include "host/program.h"
#include "papi_counters.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define CALIBRATION_ROUNDS 101

static tlscost_papi papi;
static tlscost_probes probes = {.current = TLSCOST_NO_SPAN};

/* The compiler fixes the symbols; the C names need not be reserved ones. */
void enter_hook(void *function, void *caller) __asm__("__cyg_profile_func_enter");
void leave_hook(void *function, void *caller) __asm__("__cyg_profile_func_exit");

__attribute__((noinline)) void enter_hook(void *function, void *caller)
{
    (void)caller;
    tlscost_probes_enter(&probes, (uintptr_t)function);
}

__attribute__((noinline)) void leave_hook(void *function, void *caller)
{
    (void)function;
    (void)caller;
    tlscost_probes_leave(&probes);
}

static int call_empty_functions(void *argument)
{
    for (char *name = argument; name < (char *)argument + CALIBRATION_ROUNDS; name++) {
        enter_hook(name, NULL);
        leave_hook(name, NULL);
    }
    return 0;
}

static int compare_counts(const void *left, const void *right)
{
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

static tlscost_meter fresh_meter(void)
{
    tlscost_probes_init(&probes, tlscost_papi_read, &papi, papi.count);
    return tlscost_probes_meter(&probes);
}

/* What an interval with nothing in it reads: the median over many empty probed functions. */
static void report_timer_overhead(void)
{
    char names[CALIBRATION_ROUNDS];
    uint64_t counts[TLSCOST_MAX_COUNTERS][CALIBRATION_ROUNDS];
    const tlscost_meter meter = fresh_meter();
    (void)meter.measure(meter.context, 0, call_empty_functions, names);
    for (size_t counter = 0; counter < TLSCOST_MAX_COUNTERS; counter++) {
        for (size_t round = 0; round < CALIBRATION_ROUNDS; round++) {
            counts[counter][round] = probes.spans[1 + round].counts[counter];
        }
        qsort(counts[counter], CALIBRATION_ROUNDS, sizeof **counts, compare_counts);
    }
    tlscost_report(tlscost_print, "overhead counts=%" PRIu64 ",%" PRIu64 ",%" PRIu64,
                   counts[0][CALIBRATION_ROUNDS / 2], counts[1][CALIBRATION_ROUNDS / 2],
                   counts[2][CALIBRATION_ROUNDS / 2]);
}

bool tlscost_run_job(const tlscost_options *options)
{
    if (papi.count == 0 && !tlscost_papi_open(&papi, options->events)) {
        return false;
    }
    if (strcmp(options->job, "open") == 0) {
        return true;
    }
    const tlscost_meter meter = fresh_meter();
    tlscost_use_heap(NULL);
    if (!tlscost_run_connection(options, &meter)) {
        return false;
    }
    if (probes.overflowed || papi.broken) {
        return tlscost_fail("%s", papi.broken ? "PAPI could not read its counters"
                                              : "too many probed calls to measure");
    }
    tlscost_report_spans(tlscost_print, &probes);
    report_timer_overhead();
    return true;
}
