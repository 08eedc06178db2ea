#include "papi_counters.h"

#include "core/report.h"
#include "host/platform.h"

#include <papi.h>
#include <stdio.h>
#include <string.h>

#define TRIAL_ROUNDS 100000U

/* PAPI can accept an event and then count nothing, so each is tried on real work. */
static const char *add_if_counting(tlscost_papi *papi, const char *event)
{
    long long values[TLSCOST_MAX_COUNTERS] = {0};
    int status = PAPI_add_named_event(papi->event_set, event);
    if (status != PAPI_OK) {
        return PAPI_strerror(status);
    }
    status = PAPI_start(papi->event_set);
    if (status == PAPI_OK) {
        for (volatile unsigned round = 0; round < TRIAL_ROUNDS; round++) {
        }
        status = PAPI_stop(papi->event_set, values);
    }
    if (status == PAPI_OK && values[papi->count - 1] > 0) {
        papi->count++;
        return NULL;
    }
    papi->broken |= PAPI_remove_named_event(papi->event_set, event) != PAPI_OK;
    return status == PAPI_OK ? "it stayed at zero" : PAPI_strerror(status);
}

bool tlscost_papi_open(tlscost_papi *papi, const char *events)
{
    char names[256];
    char *rest = NULL;
    *papi = (tlscost_papi){.event_set = PAPI_NULL, .count = 1};
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
        PAPI_create_eventset(&papi->event_set) != PAPI_OK) {
        return tlscost_fail("PAPI does not start; do its header and library match?");
    }
    const int version = PAPI_get_opt(PAPI_LIB_VERSION, NULL);
    tlscost_report(tlscost_print, "papi version=%d.%d.%d", PAPI_VERSION_MAJOR(version),
                   PAPI_VERSION_MINOR(version), PAPI_VERSION_REVISION(version));
    tlscost_report(tlscost_print, "counter name=cpu_ns");
    (void)snprintf(names, sizeof names, "%s", events);
    for (const char *event = strtok_r(names, ",", &rest);
         event != NULL && papi->count < TLSCOST_MAX_COUNTERS; event = strtok_r(NULL, ",", &rest)) {
        const char *problem = add_if_counting(papi, event);
        if (problem == NULL) {
            tlscost_report(tlscost_print, "counter name=%s", event);
        } else {
            tlscost_report(tlscost_print, "absent name=%s message=%s", event, problem);
        }
    }
    if (papi->broken || (papi->count > 1 && PAPI_start(papi->event_set) != PAPI_OK)) {
        return tlscost_fail("PAPI's counters do not start");
    }
    return true;
}

void tlscost_papi_read(void *context, uint64_t *values)
{
    tlscost_papi *papi = context;
    long long events[TLSCOST_MAX_COUNTERS] = {0};
    values[0] = (uint64_t)PAPI_get_virt_nsec();
    if (papi->count > 1) {
        papi->broken |= PAPI_read(papi->event_set, events) != PAPI_OK;
    }
    for (unsigned i = 1; i < papi->count; i++) {
        values[i] = (uint64_t)events[i - 1];
    }
}
