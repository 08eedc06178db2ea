/* The jobs of `client` and `server`, whose library holds no probes. */
#include "jobs.h"
#include "host/program.h"

#include <string.h>

bool tlscost_run_job(const tlscost_options *options)
{
    const char *job = options->job;
    if (strcmp(job, "simulate") == 0) {
        return tlscost_simulate_connection(options);
    }
    if (strcmp(job, "simulate-calls") == 0) {
        return tlscost_simulate_calls(options);
    }
    if (strcmp(job, "rehearse") == 0) {
        return tlscost_run_recording_pass(options, TLSCOST_RECORD_OR_REUSE);
    }
    if (strcmp(job, "rehearse-exact") == 0) {
        return tlscost_run_recording_pass(options, TLSCOST_RECORD);
    }
    return tlscost_run_recording_pass(options, TLSCOST_PLAIN);
}
