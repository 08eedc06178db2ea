/* Operations with one fault each, which the checks must find; and some whose costs are known. */
#include "primitives/algorithm.h"

#include <stdlib.h>

#define MASK 0x5AU
#define VECTOR .known = {.input = "0001", .output = "5a5b"}

static int mask(void *state, tlscost_call *call)
{
    (void)state;
    for (size_t i = 0; i < call->input.size; i++) {
        call->output[i] = (unsigned char)(call->input.bytes[i] ^ MASK);
    }
    call->output_size = call->input.size;
    return 0;
}

static int do_nothing(void *state, tlscost_call *call)
{
    (void)state, (void)call;
    return 0;
}

TLSCOST_OPERATION(sound, NULL, mask, NULL, .block_bytes = 1, VECTOR);

static int take_heap(void *state, tlscost_call *call)
{
    (void)call;
    *(void **)state = malloc(700);
    return 0;
}

static int use_memory(void *state, tlscost_call *call)
{
    volatile unsigned char frame[2000];
    void *volatile block = calloc(3, 100);
    frame[0] = 0;
    free(block);
    return mask(state, call) + frame[0];
}

static void give_heap_back(void *state)
{
    free(*(void **)state);
}

TLSCOST_OPERATION(sound_memory, take_heap, use_memory, give_heap_back,
                  .state_bytes = sizeof(void *), VECTOR);

static int idle(void *state, tlscost_call *call)
{
    (void)state, (void)call;
    __asm__ volatile(".rept 1000\n nop\n .endr");
    return 0;
}

TLSCOST_OPERATION(sound_idle, NULL, idle, NULL, .confirm = mask, VECTOR);

TLSCOST_OPERATION(bad_answer, NULL, mask, NULL, .block_bytes = 1,
                  .known = {.input = "0001", .output = "5a5c"});
TLSCOST_OPERATION(bad_vector, NULL, mask, NULL, .known = {.input = "0x01", .output = "5b"});
TLSCOST_OPERATION(bad_unchecked, NULL, mask, NULL, .block_bytes = 1);
TLSCOST_OPERATION(bad_leak, take_heap, mask, NULL, .state_bytes = sizeof(void *), VECTOR);
TLSCOST_OPERATION(bad_state, take_heap, mask, give_heap_back, .state_bytes = 0, VECTOR);
TLSCOST_OPERATION(bad_orphan, NULL, mask, NULL, .undoes = "nothing");

/* Right for the vector, and wrong at the size that is measured. */
static int mask_briefly(void *state, tlscost_call *call)
{
    const int result = mask(state, call);
    call->output[call->input.size - 1] ^= (unsigned char)(call->input.size > 2);
    return result;
}

TLSCOST_OPERATION(bad_encrypt, NULL, mask_briefly, NULL, .block_bytes = 1, VECTOR);
TLSCOST_OPERATION(bad_decrypt, NULL, mask, NULL, .block_bytes = 1, .undoes = "bad_encrypt");

/* Right for its vector, and not the hash that it is named for. */
TLSCOST_OPERATION(blake2s, NULL, mask, NULL, .block_bytes = 1, VECTOR);

TLSCOST_OPERATION(bad_sign, NULL, mask, NULL, .state_bytes = 0);
TLSCOST_OPERATION(bad_verify, NULL, do_nothing, NULL, .undoes = "bad_sign");

static int refuse(void *state, tlscost_call *call)
{
    (void)state, (void)call;
    return -0x2A;
}

TLSCOST_OPERATION(bad_agreement, NULL, mask, NULL, .confirm = refuse);

static int crash(void *state, tlscost_call *call)
{
    (void)state, (void)call;
    __builtin_trap();
}

TLSCOST_OPERATION(bad_crash, NULL, crash, NULL, VECTOR);

static int hang(void *state, tlscost_call *call)
{
    (void)state, (void)call;
    for (;;) {
        __asm__ volatile("");
    }
    return 0;
}

TLSCOST_OPERATION(endless, NULL, hang, NULL, .block_bytes = 1, VECTOR);
