/* The memoiser of tls.h: mbedTLS's long computations, caught by the linker's --wrap. */
#include "mbedtls/compat.h"

#include <string.h>

typedef enum {
    EXP_MOD,
    INV_MOD,
    ECP_MUL,
    ECP_MUL_RESTARTABLE,
    ECP_MULADD,
    ECP_MULADD_RESTARTABLE
} call_kind;

/* The arguments of any of them; those that a function lacks are NULL. */
typedef struct {
    tlscost_memoised_call base;
    call_kind kind;
    const mbedtls_mpi *numbers[3];
    const mbedtls_ecp_point *points[2];
    mbedtls_mpi *number_result;
    mbedtls_mpi *montgomery_square; /* filled by the first exponentiation with a modulus */
    mbedtls_ecp_point *point_result;
    mbedtls_ecp_group *group; /* its table is filled by the first multiple of the generator */
} library_call;

/* Calls below these sizes cost less to simulate than reuse would cost in accuracy. */
#define MIN_INVERSION_BITS 2000U
/* The modulus's bits squared, times the exponent's bits. */
#define MIN_EXPONENTIATION_WORK UINT64_C(1000000000)

/* tlscost_glue_compute leaves by a jump, unless a seventh argument must travel on the stack. */
#if defined(__x86_64__)
#define RESTARTABLE_FRAME_BYTES 32
#else
#define RESTARTABLE_FRAME_BYTES 0
#endif

#define EXP_MOD_PARAMETERS                                                                         \
    mbedtls_mpi *X, const mbedtls_mpi *A, const mbedtls_mpi *E, const mbedtls_mpi *N,              \
        mbedtls_mpi *RR
#define INV_MOD_PARAMETERS mbedtls_mpi *X, const mbedtls_mpi *A, const mbedtls_mpi *N
#define PRODUCT_PARAMETERS                                                                         \
    mbedtls_ecp_group *grp, mbedtls_ecp_point *R, const mbedtls_mpi *m, const mbedtls_ecp_point *P
#define MUL_PARAMETERS PRODUCT_PARAMETERS, tlscost_random_fn f_rng, void *p_rng
#define MULADD_PARAMETERS PRODUCT_PARAMETERS, const mbedtls_mpi *n, const mbedtls_ecp_point *Q

/* The linker fixes the symbols; the C names need not be reserved ones. The real ones are weak,
 * since a build may lack them, and then never calls them. */
#define WRAPPED(name, ...)                                                                         \
    __attribute__((weak)) int real_##name(__VA_ARGS__) __asm__("__real_mbedtls_" #name);           \
    int wrap_##name(__VA_ARGS__) __asm__("__wrap_mbedtls_" #name);                                 \
    int wrap_##name(__VA_ARGS__)

#define HAND_OVER(...)                                                                             \
    tlscost_glue_hand_over(                                                                        \
        &(library_call){.base.caller_stack = (uintptr_t)__builtin_dwarf_cfa(), __VA_ARGS__})
#define PRODUCT .base.family = "curve", .group = grp, .point_result = R

static tlscost_work_fn current_handler;

static void intercept(tlscost_work_fn handler)
{
    current_handler = handler;
}

__attribute__((noinline)) static int tlscost_glue_hand_over(library_call *call)
{
    const tlscost_work_fn handler = current_handler;
    current_handler = NULL;
    const int result = handler(call);
    current_handler = handler;
    return result == TLSCOST_CALL_FAILED ? MBEDTLS_ERR_MPI_BAD_INPUT_DATA : result;
}

/* mbedtls_mpi_bitlen would do, but its cost could not be told from the library's own. */
static inline uint64_t bits(const mbedtls_mpi *number)
{
    size_t limbs = number->n;
    while (limbs > 0 && number->p[limbs - 1] == 0) {
        limbs--;
    }
    if (limbs == 0) {
        return 0;
    }
    return 8 * sizeof *number->p * (limbs - 1) + 64 - (size_t)__builtin_clzll(number->p[limbs - 1]);
}

WRAPPED(mpi_exp_mod, EXP_MOD_PARAMETERS)
{
    if (current_handler == NULL || bits(N) * bits(N) * bits(E) < MIN_EXPONENTIATION_WORK) {
        return real_mpi_exp_mod(X, A, E, N, RR);
    }
    return HAND_OVER(.kind = EXP_MOD, .base.family = "power", .numbers = {A, E, N},
                     .number_result = X, .montgomery_square = RR);
}

WRAPPED(mpi_inv_mod, INV_MOD_PARAMETERS)
{
    if (current_handler == NULL || bits(N) < MIN_INVERSION_BITS) {
        return real_mpi_inv_mod(X, A, N);
    }
    return HAND_OVER(.kind = INV_MOD, .base.family = "inverse", .numbers = {A, N},
                     .number_result = X);
}

WRAPPED(ecp_mul, MUL_PARAMETERS)
{
    if (current_handler == NULL) {
        return real_ecp_mul(grp, R, m, P, f_rng, p_rng);
    }
    return HAND_OVER(.kind = ECP_MUL, PRODUCT, .numbers = {m}, .points = {P}, .base.random = f_rng,
                     .base.random_context = p_rng);
}

WRAPPED(ecp_muladd, MULADD_PARAMETERS)
{
    if (current_handler == NULL) {
        return real_ecp_muladd(grp, R, m, P, n, Q);
    }
    return HAND_OVER(.kind = ECP_MULADD, PRODUCT, .numbers = {m, n}, .points = {P, Q});
}

#if TLSCOST_HAS_RESTARTABLE_CALLS
WRAPPED(ecp_mul_restartable, MUL_PARAMETERS, mbedtls_ecp_restart_ctx *restart)
{
    if (current_handler == NULL || restart != NULL) {
        return real_ecp_mul_restartable(grp, R, m, P, f_rng, p_rng, restart);
    }
    return HAND_OVER(.kind = ECP_MUL_RESTARTABLE, PRODUCT,
                     .base.frame_bytes = RESTARTABLE_FRAME_BYTES, .numbers = {m}, .points = {P},
                     .base.random = f_rng, .base.random_context = p_rng);
}

WRAPPED(ecp_muladd_restartable, MULADD_PARAMETERS, mbedtls_ecp_restart_ctx *restart)
{
    if (current_handler == NULL || restart != NULL) {
        return real_ecp_muladd_restartable(grp, R, m, P, n, Q, restart);
    }
    return HAND_OVER(.kind = ECP_MULADD_RESTARTABLE, PRODUCT,
                     .base.frame_bytes = RESTARTABLE_FRAME_BYTES, .numbers = {m, n},
                     .points = {P, Q});
}
#endif

static int tlscost_glue_compute(void *argument)
{
    const library_call *call = argument;
    const mbedtls_mpi *const *numbers = call->numbers;
    const mbedtls_ecp_point *const *points = call->points;
    switch (call->kind) {
    case EXP_MOD:
        return real_mpi_exp_mod(call->number_result, numbers[0], numbers[1], numbers[2],
                                call->montgomery_square);
    case INV_MOD:
        return real_mpi_inv_mod(call->number_result, numbers[0], numbers[1]);
    case ECP_MUL:
        return real_ecp_mul(call->group, call->point_result, numbers[0], points[0],
                            call->base.random, call->base.random_context);
    case ECP_MULADD:
        return real_ecp_muladd(call->group, call->point_result, numbers[0], points[0], numbers[1],
                               points[1]);
#if TLSCOST_HAS_RESTARTABLE_CALLS
    case ECP_MUL_RESTARTABLE:
        return real_ecp_mul_restartable(call->group, call->point_result, numbers[0], points[0],
                                        call->base.random, call->base.random_context, NULL);
    case ECP_MULADD_RESTARTABLE:
        return real_ecp_muladd_restartable(call->group, call->point_result, numbers[0], points[0],
                                           numbers[1], points[1], NULL);
#endif
    default:
        return MBEDTLS_ERR_MPI_BAD_INPUT_DATA;
    }
}

/* A number keeps its count of limbs in the bytes, because cost and heap depend on it.
 * One walk over a call's fields serves both directions. */
typedef struct {
    tlscost_call_state *saved;
    const tlscost_call_state *source;
    size_t offset;
    bool failed;
} walk;

static void walk_bytes(walk *w, void *data, size_t size)
{
    if (w->failed || size == 0) {
        return;
    }
    if (w->saved != NULL && size <= sizeof w->saved->bytes - w->saved->size) {
        memcpy(w->saved->bytes + w->saved->size, data, size);
        w->saved->size += size;
    } else if (w->saved == NULL && size <= w->source->size - w->offset) {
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

static void walk_outputs(walk *w, const library_call *call)
{
    walk_number(w, call->number_result);
    walk_number(w, call->montgomery_square);
    walk_point(w, call->point_result);
    if (call->group != NULL) {
        walk_table(w, call->group);
    }
}

/* What the outputs held before is an input too: it decides what must be allocated or computed. */
static void walk_inputs(walk *w, const library_call *call)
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

static bool save_inputs(const tlscost_memoised_call *base, tlscost_call_state *state)
{
    const library_call *call = (const library_call *)base;
    call_shape shape = {
        .kind = (int)call->kind,
        .curve = (int)(call->group == NULL ? MBEDTLS_ECP_DP_NONE : call->group->id),
        .number_count = 1 + (call->numbers[1] != NULL) + (call->numbers[2] != NULL),
        .point_count = (call->points[0] != NULL) + (call->points[1] != NULL),
        .has_square = call->montgomery_square != NULL,
        .has_random = call->base.random != NULL,
    };
    walk w = {.saved = state};
    state->size = 0;
    walk_bytes(&w, &shape, sizeof shape);
    walk_inputs(&w, call);
    return !w.failed;
}

static bool save_outputs(const tlscost_memoised_call *call, tlscost_call_state *state)
{
    walk w = {.saved = state};
    state->size = 0;
    walk_outputs(&w, (const library_call *)call);
    return !w.failed;
}

static bool restore_outputs(const tlscost_memoised_call *call, const tlscost_call_state *state)
{
    walk w = {.source = state};
    walk_outputs(&w, (const library_call *)call);
    return !w.failed;
}

static tlscost_memoised_call *rebuild(const tlscost_call_state *inputs, tlscost_random_fn random)
{
    static struct {
        library_call call;
        mbedtls_mpi numbers[5];
        mbedtls_ecp_point points[3];
        mbedtls_ecp_group group;
    } rebuilt;
    library_call *call = &rebuilt.call;
    call_shape shape = {0};
    walk w = {.source = inputs};
    memset(&rebuilt, 0, sizeof rebuilt);
    walk_bytes(&w, &shape, sizeof shape);
    call->kind = (call_kind)shape.kind;
    call->base.random = shape.has_random ? random : NULL;
    call->montgomery_square = shape.has_square ? &rebuilt.numbers[4] : NULL;
    for (int i = 0; i < shape.number_count && i < 3; i++) {
        call->numbers[i] = &rebuilt.numbers[i];
    }
    for (int i = 0; i < shape.point_count && i < 2; i++) {
        call->points[i] = &rebuilt.points[i];
    }
    if (shape.point_count == 0) {
        call->number_result = &rebuilt.numbers[3];
    } else {
        call->point_result = &rebuilt.points[2];
        call->group = &rebuilt.group;
#if defined(MBEDTLS_ECP_C)
        mbedtls_ecp_group_init(call->group);
        w.failed |= mbedtls_ecp_group_load(call->group, (mbedtls_ecp_group_id)shape.curve) != 0;
#endif
    }
    walk_inputs(&w, call);
    return w.failed ? NULL : &call->base;
}

const tlscost_memoiser tlscost_linked_memoiser = {intercept,    tlscost_glue_compute, save_inputs,
                                                  save_outputs, restore_outputs,      rebuild};
