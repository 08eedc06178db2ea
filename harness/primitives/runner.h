/* What a platform lends the measurement of one operation, and what it may ask for. */
#ifndef TLSCOST_RUNNER_H
#define TLSCOST_RUNNER_H

#include "algorithm.h"
#include "core/report.h"
#include "device/board.h"

#include <stdint.h>

#define TLSCOST_MOST_MESSAGE_BYTES 16384
/* Sample N has two regions: 2N for an empty operation, and 2N + 1 for the real one. */
#define TLSCOST_MOST_SAMPLES 25

typedef struct {
    tlscost_meter meter;                     /* its `restart` comes before the first sample */
    void (*empty_heap)(tlscost_heap *meter); /* it may leave the meter idle */
    size_t stack_bytes;                      /* how much to watch; 0 for none */
    tlscost_output_fn output;
} tlscost_runner;

typedef struct {
    const tlscost_operation *operation;
    tlscost_data key; /* empty unless the host has sent one */
    uint32_t size;
    uint32_t seed;
    uint32_t samples;
    uint32_t runs; /* in each sample */
    uint32_t is_warm;
    uint32_t is_checked; /* 0 where an earlier request has checked the same output */
} tlscost_primitive_request;

/* The build writes this table. An operation that the configuration lacks is NULL. */
extern const tlscost_operation *const TLSCOST_OPERATIONS[];
extern const size_t TLSCOST_OPERATION_COUNT;

/* Each returns NULL if there is none. */
const tlscost_operation *tlscost_find_operation(const char *name);
const tlscost_operation *tlscost_find_inverse(const tlscost_operation *operation);

void tlscost_list_operations(tlscost_output_fn output);

/* Returns NULL, or one word for why the command is refused. */
const char *tlscost_read_primitive_request(const char *command, tlscost_store store,
                                           tlscost_primitive_request *request);

/* Prints a `measured` and a `memory` line, and returns true; or prints a `failed` line. */
bool tlscost_measure_operation(const tlscost_primitive_request *request,
                               const tlscost_runner *runner);

#define TLSCOST_MOST_FRESH_STATES 32

/* The same operation, but it prepares `count` states and its runs take them in turn. It holds
 * until the next call, and serves requests without checks. NULL if there is no room for them. */
const tlscost_operation *tlscost_on_fresh_states(const tlscost_operation *operation,
                                                 uint32_t count);

#endif
