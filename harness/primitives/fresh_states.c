/* Repeats an operation whose second run on one state would do other work than its first. */
#include "trial.h"

#include <string.h>

#define ALIGNMENT 16U

static unsigned char room[TLSCOST_MOST_FRESH_STATES * TLSCOST_MOST_STATE_BYTES] TLSCOST_ALIGNED;

/* The states lie side by side, so that small ones all stay in the cache. */
static struct {
    tlscost_code code;
    size_t stride;
    size_t count;
    size_t prepared;
    size_t next;
} states;

static int prepare_each(void *unused, tlscost_call *call)
{
    int result = 0;
    (void)unused;
    memset(room, 0, states.count * states.stride);
    states.next = 0;
    for (states.prepared = 0; states.prepared < states.count && result == 0; states.prepared++) {
        if (states.code.prepare != NULL) {
            result = states.code.prepare(room + states.prepared * states.stride, call);
        }
    }
    return result;
}

static int run_next(void *unused, tlscost_call *call)
{
    const size_t index = states.next;
    (void)unused;
    states.next = index + 1 < states.count ? index + 1 : 0;
    return states.code.run(room + index * states.stride, call);
}

static void release_each(void *unused)
{
    (void)unused;
    for (size_t i = 0; i < states.prepared && states.code.release != NULL; i++) {
        states.code.release(room + i * states.stride);
    }
}

const tlscost_operation *tlscost_on_fresh_states(const tlscost_operation *operation, uint32_t count)
{
    static const tlscost_code IN_TURN = {prepare_each, run_next, release_each};
    static tlscost_operation repeated;
    if (count == 0 || count > TLSCOST_MOST_FRESH_STATES ||
        operation->state_bytes > TLSCOST_MOST_STATE_BYTES) {
        return NULL;
    }
    states.code = *operation->code;
    states.stride = (operation->state_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    states.count = count;
    repeated = *operation;
    repeated.code = &IN_TURN;
    return &repeated;
}
