#include "jobs.h"

#include "host/cold_start.h"
#include "host/connection.h"
#include "host/platform.h"
#include "landmarks.h"
#include "recording.h"

#include <string.h>

/* Callgrind finds these by name, so each must stay one function, and be called. */
#define EXCLUDED __attribute__((noinline, used))

static tlscost_recording recording;
static tlscost_call_state scratch;
static const char *remaining_ids;
static unsigned calls_replayed;
static size_t bytes_drawn;

static bool load_next_recording(void)
{
    const char *id = remaining_ids;
    if (strnlen(id, TLSCOST_ID_DIGITS) < TLSCOST_ID_DIGITS) {
        return false;
    }
    remaining_ids += TLSCOST_ID_DIGITS;
    remaining_ids += *remaining_ids == ',';
    bytes_drawn = 0;
    return tlscost_recording_load(&recording, id);
}

EXCLUDED static bool tlscost_unbilled_match(const tlscost_memoised_call *call)
{
    return (load_next_recording() && tlscost_linked_memoiser.save_inputs(call, &scratch) &&
            tlscost_states_equal(&scratch, &recording.inputs)) ||
           tlscost_fail("a memoised call differs from the recorded one; measure with --exact");
}

EXCLUDED static bool tlscost_unbilled_hand_back(const tlscost_memoised_call *call)
{
    return (tlscost_states_equal(&scratch, &recording.drawn) &&
            tlscost_linked_memoiser.restore_outputs(call, &recording.outputs)) ||
           tlscost_fail("the generator differs from the recorded one; measure with --exact");
}

/* The draws really happen, and are counted here: the generator's state must move on. */
static int tlscost_glue_replay(void *argument)
{
    const tlscost_memoised_call *call = argument;
    if (!tlscost_unbilled_match(call)) {
        return TLSCOST_CALL_FAILED;
    }
    scratch.size = 0;
    for (size_t i = 0; i < recording.draw_count; i++) {
        const size_t size = recording.draw_sizes[i];
        const int result = call->random(call->random_context, scratch.bytes + scratch.size, size);
        if (result != 0) {
            return result;
        }
        scratch.size += size;
    }
    return tlscost_unbilled_hand_back(call) ? 0 : TLSCOST_CALL_FAILED;
}

static int tlscost_glue_mark_call(void *call)
{
    if (calls_replayed == TLSCOST_MAX_LANDMARKS) {
        return TLSCOST_CALL_FAILED;
    }
    return TLSCOST_REUSED_LANDMARKS[calls_replayed++](tlscost_glue_replay, call);
}

/* The second connection starts as cold as any other. */
static void restart(void *context)
{
    (void)context;
    calls_replayed = 0;
    tlscost_cold_start();
}

bool tlscost_simulate_connection(const tlscost_options *options)
{
    remaining_ids = options->calls;
    calls_replayed = 0;
    tlscost_use_heap(NULL);
    tlscost_linked_memoiser.intercept(*remaining_ids == '\0' ? NULL : tlscost_glue_mark_call);
    if (!tlscost_run_connection(
            options, &(tlscost_meter){.measure = tlscost_in_region, .restart = restart})) {
        return false;
    }
    return *remaining_ids == '\0' || tlscost_fail("a recorded call did not happen");
}

EXCLUDED static int tlscost_unbilled_redraw(void *context, unsigned char *output, size_t size)
{
    (void)context;
    if (size > recording.drawn.size - bytes_drawn) {
        return TLSCOST_CALL_FAILED;
    }
    memcpy(output, recording.drawn.bytes + bytes_drawn, size);
    bytes_drawn += size;
    return 0;
}

bool tlscost_simulate_calls(const tlscost_options *options)
{
    remaining_ids = options->calls;
    tlscost_linked_memoiser.intercept(NULL);
    while (*remaining_ids != '\0') {
        tlscost_use_heap(NULL);
        tlscost_memoised_call *call = NULL;
        if (load_next_recording()) {
            call = tlscost_linked_memoiser.rebuild(&recording.inputs, tlscost_unbilled_redraw);
        }
        if (call == NULL) {
            return tlscost_fail("cannot load a recorded call");
        }
        tlscost_zero_counts();
        const int result = tlscost_in_region(NULL, 0, tlscost_linked_memoiser.compute, call);
        if (result != 0 || !tlscost_linked_memoiser.save_outputs(call, &scratch) ||
            !tlscost_states_equal(&scratch, &recording.outputs)) {
            return tlscost_fail("a recorded call gave another result; measure with --exact");
        }
    }
    return true;
}
