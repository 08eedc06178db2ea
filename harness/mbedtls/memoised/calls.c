#include "calls.h"

/* Calls below these sizes cost less to simulate than reuse would cost in accuracy. */
#define MIN_INVERSION_BITS 2000U
#define MIN_EXPONENTIATION_WORK                                                                    \
    UINT64_C(1000000000) /* modulus bits squared, times exponent bits                              \
                          */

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
        &(tlscost_long_call){.caller_stack = (uintptr_t)__builtin_dwarf_cfa(), __VA_ARGS__})
#define PRODUCT .group = grp, .point_result = R

static tlscost_call_handler current_handler;

void tlscost_intercept_calls(tlscost_call_handler handler)
{
    current_handler = handler;
}

__attribute__((noinline)) static int tlscost_glue_hand_over(tlscost_long_call *call)
{
    const tlscost_call_handler handler = current_handler;
    current_handler = NULL;
    const int result = handler(call);
    current_handler = handler;
    return result;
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
    return HAND_OVER(.kind = TLSCOST_EXP_MOD, .numbers = {A, E, N}, .number_result = X,
                     .montgomery_square = RR);
}

WRAPPED(mpi_inv_mod, INV_MOD_PARAMETERS)
{
    if (current_handler == NULL || bits(N) < MIN_INVERSION_BITS) {
        return real_mpi_inv_mod(X, A, N);
    }
    return HAND_OVER(.kind = TLSCOST_INV_MOD, .numbers = {A, N}, .number_result = X);
}

WRAPPED(ecp_mul, MUL_PARAMETERS)
{
    if (current_handler == NULL) {
        return real_ecp_mul(grp, R, m, P, f_rng, p_rng);
    }
    return HAND_OVER(.kind = TLSCOST_ECP_MUL, PRODUCT, .numbers = {m}, .points = {P},
                     .random = f_rng, .random_context = p_rng);
}

WRAPPED(ecp_muladd, MULADD_PARAMETERS)
{
    if (current_handler == NULL) {
        return real_ecp_muladd(grp, R, m, P, n, Q);
    }
    return HAND_OVER(.kind = TLSCOST_ECP_MULADD, PRODUCT, .numbers = {m, n}, .points = {P, Q});
}

#if TLSCOST_HAS_RESTARTABLE_CALLS
WRAPPED(ecp_mul_restartable, MUL_PARAMETERS, mbedtls_ecp_restart_ctx *restart)
{
    if (current_handler == NULL || restart != NULL) {
        return real_ecp_mul_restartable(grp, R, m, P, f_rng, p_rng, restart);
    }
    return HAND_OVER(.kind = TLSCOST_ECP_MUL_RESTARTABLE, PRODUCT, .numbers = {m}, .points = {P},
                     .random = f_rng, .random_context = p_rng);
}

WRAPPED(ecp_muladd_restartable, MULADD_PARAMETERS, mbedtls_ecp_restart_ctx *restart)
{
    if (current_handler == NULL || restart != NULL) {
        return real_ecp_muladd_restartable(grp, R, m, P, n, Q, restart);
    }
    return HAND_OVER(.kind = TLSCOST_ECP_MULADD_RESTARTABLE, PRODUCT, .numbers = {m, n},
                     .points = {P, Q});
}
#endif

int tlscost_glue_compute(void *argument)
{
    const tlscost_long_call *call = argument;
    const mbedtls_mpi *const *numbers = call->numbers;
    const mbedtls_ecp_point *const *points = call->points;
    switch (call->kind) {
    case TLSCOST_EXP_MOD:
        return real_mpi_exp_mod(call->number_result, numbers[0], numbers[1], numbers[2],
                                call->montgomery_square);
    case TLSCOST_INV_MOD:
        return real_mpi_inv_mod(call->number_result, numbers[0], numbers[1]);
    case TLSCOST_ECP_MUL:
        return real_ecp_mul(call->group, call->point_result, numbers[0], points[0], call->random,
                            call->random_context);
    case TLSCOST_ECP_MULADD:
        return real_ecp_muladd(call->group, call->point_result, numbers[0], points[0], numbers[1],
                               points[1]);
#if TLSCOST_HAS_RESTARTABLE_CALLS
    case TLSCOST_ECP_MUL_RESTARTABLE:
        return real_ecp_mul_restartable(call->group, call->point_result, numbers[0], points[0],
                                        call->random, call->random_context, NULL);
    case TLSCOST_ECP_MULADD_RESTARTABLE:
        return real_ecp_muladd_restartable(call->group, call->point_result, numbers[0], points[0],
                                           numbers[1], points[1], NULL);
#endif
    default:
        return MBEDTLS_ERR_MPI_BAD_INPUT_DATA;
    }
}

size_t tlscost_compute_frame_bytes(const tlscost_long_call *call)
{
    /* It leaves by a jump, except where a seventh argument must travel on the stack. */
#if defined(__x86_64__)
    if (call->kind == TLSCOST_ECP_MUL_RESTARTABLE || call->kind == TLSCOST_ECP_MULADD_RESTARTABLE) {
        return 32;
    }
#endif
    (void)call;
    return 0;
}
