#include "trial.h"

#include "core/seeded.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static unsigned char state[TLSCOST_MOST_STATE_BYTES] TLSCOST_ALIGNED;
static unsigned char output[TLSCOST_BUFFER_BYTES] TLSCOST_ALIGNED;
static uint64_t entropy;

static int draw_entropy(void *context, unsigned char *bytes, size_t size)
{
    tlscost_seeded_bytes(context, bytes, size);
    return 0;
}

bool tlscost_trial_fail(tlscost_trial *trial, const char *format, ...)
{
    if (trial->fault[0] == '\0') {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(trial->fault, sizeof trial->fault, format, arguments);
        va_end(arguments);
    }
    return false;
}

bool tlscost_trial_judge(tlscost_trial *trial, const char *step, int result)
{
    const char *name = trial->operation->name;
    if (result != 0) {
        return tlscost_trial_fail(trial, "`%s` of %s returned %s0x%04X", step, name,
                                  result < 0 ? "-" : "",
                                  result < 0 ? 0U - (unsigned)result : (unsigned)result);
    }
    return trial->call.output_size <= trial->call.message.size + TLSCOST_MOST_ADDED_BYTES ||
           tlscost_trial_fail(trial, "`%s` of %s gave more output than there is room for", step,
                              name);
}

bool tlscost_trial_open(tlscost_trial *trial, const tlscost_operation *operation)
{
    tlscost_call *call = &trial->call;
    trial->operation = operation;
    trial->state = NULL;
    trial->heap = (tlscost_heap){0};
    trial->runner->empty_heap(&trial->heap);
    entropy = trial->seed;
    if (!tlscost_linked_drbg.seed(draw_entropy, &entropy)) {
        return tlscost_trial_fail(trial, "the generator cannot be seeded");
    }
    if (operation->code->run == NULL || operation->state_bytes > sizeof state) {
        return tlscost_trial_fail(trial, "%s has no `run`, or a state of over %zu bytes",
                                  operation->name, sizeof state);
    }
    trial->generator_bytes = trial->heap.in_use;
    tlscost_heap_forget_peak(&trial->heap);

    /* So that nothing passes on what an earlier trial left. */
    memset(output, 0, call->message.size + TLSCOST_MOST_ADDED_BYTES);
    trial->state = memset(state, 0, sizeof state);
    call->output = output;
    call->output_size = 0;
    call->random = tlscost_linked_drbg.draw;
    call->generator = tlscost_linked_drbg.state;
    const tlscost_step prepare = operation->code->prepare;
    return prepare == NULL || tlscost_trial_judge(trial, "prepare", prepare(state, call));
}

bool tlscost_trial_confirm(tlscost_trial *trial)
{
    const tlscost_step confirm = trial->operation->confirm;
    return confirm == NULL || tlscost_trial_judge(trial, "confirm", confirm(state, &trial->call));
}

bool tlscost_trial_close(tlscost_trial *trial)
{
    const tlscost_operation *operation = trial->operation;
    if (trial->state != NULL) {
        if (operation->code->release != NULL) {
            operation->code->release(state);
        }
        if (trial->heap.in_use != trial->generator_bytes) {
            (void)tlscost_trial_fail(trial, "%s never freed some of its heap", operation->name);
        }
        for (size_t i = operation->state_bytes; i < sizeof state; i++) {
            if (state[i] != 0) {
                (void)tlscost_trial_fail(trial, "%s wrote beyond its state_bytes", operation->name);
            }
        }
    }
    tlscost_linked_drbg.release();
    return trial->fault[0] == '\0';
}

bool tlscost_trial_perform(tlscost_trial *trial, const tlscost_operation *operation)
{
    if (tlscost_trial_open(trial, operation) &&
        tlscost_trial_judge(trial, "run", operation->code->run(state, &trial->call))) {
        (void)tlscost_trial_confirm(trial);
    }
    return tlscost_trial_close(trial);
}
