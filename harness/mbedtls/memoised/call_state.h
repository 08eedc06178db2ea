/* Turns the arguments and results of a long call into bytes, and back.
 * A number keeps its count of limbs, because cost and heap depend on it. */
#ifndef TLSCOST_CALL_STATE_H
#define TLSCOST_CALL_STATE_H

#include "calls.h"

#define TLSCOST_STATE_CAPACITY 16384

typedef struct {
    size_t size;
    unsigned char bytes[TLSCOST_STATE_CAPACITY];
} tlscost_state;

/* Storage for a call that is rebuilt outside its connection. */
typedef struct {
    tlscost_long_call call;
    mbedtls_mpi numbers[5];
    mbedtls_ecp_point points[3];
    mbedtls_ecp_group group;
} tlscost_rebuilt_call;

/* All return false if the state does not fit, or memory runs out. */
bool tlscost_save_inputs(tlscost_state *state, const tlscost_long_call *call);
bool tlscost_save_outputs(tlscost_state *state, const tlscost_long_call *call);
bool tlscost_restore_outputs(const tlscost_state *state, const tlscost_long_call *call);

/* `random` stands in for the generator, where the call had one. */
bool tlscost_rebuild_call(tlscost_rebuilt_call *rebuilt, const tlscost_state *inputs,
                          tlscost_random_fn random);

bool tlscost_state_append(tlscost_state *state, const void *data, size_t size);
bool tlscost_states_equal(const tlscost_state *left, const tlscost_state *right);

#endif
