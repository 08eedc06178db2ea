#include "call_state.h"

#include <string.h>

/* One walk over a call's fields serves both directions. */
typedef struct {
    tlscost_state *saved;
    const tlscost_state *source;
    size_t offset;
    bool failed;
} walk;

bool tlscost_state_append(tlscost_state *state, const void *data, size_t size)
{
    if (size > sizeof state->bytes - state->size) {
        return false;
    }
    memcpy(state->bytes + state->size, data, size);
    state->size += size;
    return true;
}

bool tlscost_states_equal(const tlscost_state *left, const tlscost_state *right)
{
    return left->size == right->size && memcmp(left->bytes, right->bytes, left->size) == 0;
}

static void walk_bytes(walk *w, void *data, size_t size)
{
    if (w->failed || size == 0) {
        return;
    }
    if (w->saved != NULL) {
        w->failed = !tlscost_state_append(w->saved, data, size);
    } else if (size <= w->source->size - w->offset) {
        memcpy(data, w->source->bytes + w->offset, size);
        w->offset += size;
    } else {
        w->failed = true;
    }
}

static int walk_int(walk *w, int value)
{
    walk_bytes(w, &value, sizeof value);
    return value;
}

/* Saving writes nothing through `field`; restoring is only given fields that may be written. */
static void walk_number(walk *w, const mbedtls_mpi *field)
{
    mbedtls_mpi *number = (mbedtls_mpi *)field;
    if (number == NULL) {
        return;
    }
    const size_t limbs = (size_t)walk_int(w, (int)number->n);
    const int sign = walk_int(w, number->s);
    if (w->saved == NULL && !w->failed) {
#if defined(MBEDTLS_BIGNUM_C)
        if (limbs != number->n) {
            mbedtls_mpi_free(number);
            w->failed = mbedtls_mpi_grow(number, limbs) != 0;
        }
#endif
        number->s = (short)sign;
    }
    walk_bytes(w, number->p, limbs * sizeof *number->p);
}

static void walk_point(walk *w, const mbedtls_ecp_point *point)
{
    if (point != NULL) {
        walk_number(w, &point->X);
        walk_number(w, &point->Y);
        walk_number(w, &point->Z);
    }
}

/* A table that is a constant of the library has size zero. */
static void walk_table(walk *w, mbedtls_ecp_group *group)
{
    const size_t size = (size_t)walk_int(w, (int)group->T_size);
    if (size > 0 && group->T == NULL) {
        group->T = mbedtls_calloc(size, sizeof *group->T);
        group->T_size = group->T == NULL ? 0 : size;
    }
    w->failed |= size != group->T_size;
    for (size_t i = 0; i < size && !w->failed; i++) {
        walk_point(w, &group->T[i]);
    }
}

static void walk_outputs(walk *w, const tlscost_long_call *call)
{
    walk_number(w, call->number_result);
    walk_number(w, call->montgomery_square);
    walk_point(w, call->point_result);
    if (call->group != NULL) {
        walk_table(w, call->group);
    }
}

/* What the outputs held before is an input too: it decides what must be allocated or computed. */
static void walk_inputs(walk *w, const tlscost_long_call *call)
{
    for (size_t i = 0; i < 3; i++) {
        walk_number(w, call->numbers[i]);
    }
    walk_point(w, call->points[0]);
    walk_point(w, call->points[1]);
    walk_outputs(w, call);
}

/* Which arguments a call has. */
typedef struct {
    int kind;
    int curve;
    int number_count;
    int point_count;
    int has_square;
    int has_random;
} call_shape;

bool tlscost_save_inputs(tlscost_state *state, const tlscost_long_call *call)
{
    call_shape shape = {
        .kind = (int)call->kind,
        .curve = (int)(call->group == NULL ? MBEDTLS_ECP_DP_NONE : call->group->id),
        .number_count = 1 + (call->numbers[1] != NULL) + (call->numbers[2] != NULL),
        .point_count = (call->points[0] != NULL) + (call->points[1] != NULL),
        .has_square = call->montgomery_square != NULL,
        .has_random = call->random != NULL,
    };
    walk w = {.saved = state};
    state->size = 0;
    walk_bytes(&w, &shape, sizeof shape);
    walk_inputs(&w, call);
    return !w.failed;
}

bool tlscost_save_outputs(tlscost_state *state, const tlscost_long_call *call)
{
    walk w = {.saved = state};
    state->size = 0;
    walk_outputs(&w, call);
    return !w.failed;
}

bool tlscost_restore_outputs(const tlscost_state *state, const tlscost_long_call *call)
{
    walk w = {.source = state};
    walk_outputs(&w, call);
    return !w.failed;
}

bool tlscost_rebuild_call(tlscost_rebuilt_call *rebuilt, const tlscost_state *inputs,
                          tlscost_random_fn random)
{
    tlscost_long_call *call = &rebuilt->call;
    call_shape shape = {0};
    walk w = {.source = inputs};
    memset(rebuilt, 0, sizeof *rebuilt);
    walk_bytes(&w, &shape, sizeof shape);
    call->kind = (tlscost_call_kind)shape.kind;
    call->random = shape.has_random ? random : NULL;
    call->montgomery_square = shape.has_square ? &rebuilt->numbers[4] : NULL;
    for (int i = 0; i < shape.number_count && i < 3; i++) {
        call->numbers[i] = &rebuilt->numbers[i];
    }
    for (int i = 0; i < shape.point_count && i < 2; i++) {
        call->points[i] = &rebuilt->points[i];
    }
    if (shape.point_count == 0) {
        call->number_result = &rebuilt->numbers[3];
    } else {
        call->point_result = &rebuilt->points[2];
        call->group = &rebuilt->group;
#if defined(MBEDTLS_ECP_C)
        mbedtls_ecp_group_init(call->group);
        w.failed |= mbedtls_ecp_group_load(call->group, (mbedtls_ecp_group_id)shape.curve) != 0;
#endif
    }
    walk_inputs(&w, call);
    return !w.failed;
}
