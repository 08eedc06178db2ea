/* The jobs of `client` and `server`, whose mbedTLS holds no probes. */
#include "host/program.h"
#include "recording_pass.h"
#include "simulation.h"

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
        return tlscost_rehearse(options, TLSCOST_RECORD_OR_REUSE);
    }
    if (strcmp(job, "rehearse-exact") == 0) {
        return tlscost_rehearse(options, TLSCOST_RECORD);
    }
    return tlscost_rehearse(options, TLSCOST_PLAIN);
}
