/* Key set-ups that hold heap, which a timer must repeat without using one state twice. */
#include "primitives/algorithm.h"

#include <stdlib.h>

#define ALREADY_USED (-1)
#define NO_MEMORY (-2)
#define VECTOR .known = {.output = "01"}

typedef struct {
    unsigned char *block;
    int has_run;
} context;

static int take(void *state, tlscost_call *call)
{
    context *self = state;
    (void)call;
    if (self->block != NULL) {
        return ALREADY_USED;
    }
    self->block = malloc(100);
    return self->block == NULL ? NO_MEMORY : 0;
}

static int answer(void *state, tlscost_call *call)
{
    (void)state;
    call->output[0] = 1;
    call->output_size = 1;
    return 0;
}

static int answer_once(void *state, tlscost_call *call)
{
    context *self = state;
    return self->block == NULL || self->has_run++ ? ALREADY_USED : answer(state, call);
}

static void give_back(void *state)
{
    free(((context *)state)->block);
}

TLSCOST_OPERATION(small_state, take, answer_once, give_back, .state_bytes = sizeof(context),
                  VECTOR);
TLSCOST_OPERATION(largest_state, take, answer_once, give_back,
                  .state_bytes = TLSCOST_MOST_STATE_BYTES, VECTOR);

static context only_one;

static int take_the_only_one(void *state, tlscost_call *call)
{
    (void)state;
    return take(&only_one, call);
}

static void give_back_the_only_one(void *state)
{
    (void)state;
    give_back(&only_one);
    only_one.block = NULL;
}

TLSCOST_OPERATION(global_state, take_the_only_one, answer, give_back_the_only_one, VECTOR);
