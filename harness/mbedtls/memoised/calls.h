/* The long computations of mbedTLS that many cells repeat, caught by the linker's --wrap. */
#ifndef TLSCOST_LONG_CALL_H
#define TLSCOST_LONG_CALL_H

#include "mbedtls/compat.h"

#include <stdbool.h>

typedef enum {
    TLSCOST_EXP_MOD,
    TLSCOST_INV_MOD,
    TLSCOST_ECP_MUL,
    TLSCOST_ECP_MUL_RESTARTABLE,
    TLSCOST_ECP_MULADD,
    TLSCOST_ECP_MULADD_RESTARTABLE
} tlscost_call_kind;

/* The arguments of any of them; those that a function lacks are NULL. */
typedef struct {
    tlscost_call_kind kind;
    const mbedtls_mpi *numbers[3];
    const mbedtls_ecp_point *points[2];
    mbedtls_mpi *number_result;
    mbedtls_mpi *montgomery_square; /* filled by the first exponentiation with a modulus */
    mbedtls_ecp_point *point_result;
    mbedtls_ecp_group *group; /* its table is filled by the first multiple of the generator */
    tlscost_random_fn random;
    void *random_context;
    uintptr_t caller_stack;
} tlscost_long_call;

/* Takes a tlscost_long_call, and returns what mbedTLS would. */
typedef int (*tlscost_call_handler)(void *call);

/* Sends long calls to `handler`, but not those that it makes itself. NULL lets all through. */
void tlscost_intercept_calls(tlscost_call_handler handler);

/* The handler that has mbedTLS compute the call. */
int tlscost_glue_compute(void *argument);

/* The stack that tlscost_glue_compute holds meanwhile, which a direct call would not. */
size_t tlscost_compute_frame_bytes(const tlscost_long_call *call);

#endif
