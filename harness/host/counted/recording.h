/* A memoised call as it once ran, kept in the `calls` folder of the working directory. */
#ifndef TLSCOST_RECORDING_H
#define TLSCOST_RECORDING_H

#include "tls.h"

#define TLSCOST_MAX_DRAWS 256
#define TLSCOST_ID_DIGITS 16

typedef struct {
    tlscost_call_state inputs;
    tlscost_call_state outputs;
    tlscost_call_state drawn; /* all that the generator gave it */
    size_t draw_count;
    size_t draw_sizes[TLSCOST_MAX_DRAWS];
    size_t heap_rise; /* its peak, above the heap at its start */
    size_t heap_largest;
    size_t stack_depth;
    uint64_t cpu_ns;
} tlscost_recording;

typedef struct {
    char text[TLSCOST_ID_DIGITS + 1];
} tlscost_call_id;

bool tlscost_states_equal(const tlscost_call_state *left, const tlscost_call_state *right);

/* A hash of the inputs and the bytes drawn. Every user of a recording compares those in full. */
tlscost_call_id tlscost_recording_id(const tlscost_recording *recording);

/* Reads the first TLSCOST_ID_DIGITS characters of `id`. Both return false with errno set. */
bool tlscost_recording_load(tlscost_recording *recording, const char *id);
bool tlscost_recording_store(const tlscost_recording *recording, const char *id);

#endif
