/* The recording pass, and the two jobs that callgrind counts. */
#ifndef TLSCOST_COUNTED_JOBS_H
#define TLSCOST_COUNTED_JOBS_H

#include "host/options.h"

typedef enum {
    TLSCOST_PLAIN,          /* memoised calls are left alone */
    TLSCOST_RECORD,         /* each is computed, recorded, and reported in a `call` line */
    TLSCOST_RECORD_OR_REUSE /* likewise, but one that is on record is not computed again */
} tlscost_recording_mode;

/* A connection at native speed. It meters heap and stack, so that no other job has to. */
bool tlscost_run_recording_pass(const tlscost_options *options, tlscost_recording_mode mode);

/* A connection. With `calls`, each memoised call must equal the next recording there, whose result
 * it is handed; with none, all is computed. */
bool tlscost_simulate_connection(const tlscost_options *options);

/* Computes the recordings in `calls` one by one. Only the last is counted; the others warm up. */
bool tlscost_simulate_calls(const tlscost_options *options);

#endif
