/* What mbedTLS's operations share. */
#ifndef TLSCOST_STEPS_H
#define TLSCOST_STEPS_H

#include "primitives/algorithm.h"
#include "primitives/vectors.h"

/* 4.x has the same functions behind PSA, and declares them only on request. */
#define MBEDTLS_ALLOW_PRIVATE_ACCESS
#define MBEDTLS_DECLARE_PRIVATE_IDENTIFIERS
#include <mbedtls/version.h>

#include <string.h>

#define FULL_TAG_BYTES 16
/* From a `confirm` or a verifier. No error of mbedTLS is positive. */
#define MISMATCH 1

static inline unsigned key_bits(const tlscost_call *call)
{
    return 8 * (unsigned)call->key.size;
}

/* Defines a `prepare` that starts a context, and then sets its key. */
#define PREPARE_WITH(name, start, set_key)                                                         \
    static int name(void *state, tlscost_call *call)                                               \
    {                                                                                              \
        const int result = start(state, call);                                                     \
        return result != 0 ? result : set_key(state, call);                                        \
    }

/* Defines `start_kind` and `release_kind`, from mbedTLS's functions of that kind. */
#define LIFE_OF(kind)                                                                              \
    static int start_##kind(void *state, tlscost_call *call)                                       \
    {                                                                                              \
        (void)call;                                                                                \
        mbedtls_##kind##_init(state);                                                              \
        return 0;                                                                                  \
    }                                                                                              \
    static void release_##kind(void *state)                                                        \
    {                                                                                              \
        mbedtls_##kind##_free(state);                                                              \
    }

/* A cipher whose two directions share one key schedule: its set-up, and each direction. */
#define KEYED_CIPHER(name, kind, ...)                                                              \
    TLSCOST_OPERATION(name##_setkey, start_##kind, set_##kind##_key, release_##kind,               \
                      .state_bytes = sizeof(mbedtls_##kind##_context), .confirm = encrypt_##kind,  \
                      .known = {__VA_ARGS__});                                                     \
    TLSCOST_OPERATION(name##_encrypt, prepare_##kind, encrypt_##kind, release_##kind,              \
                      .state_bytes = sizeof(mbedtls_##kind##_context), .block_bytes = 1,           \
                      .known = {__VA_ARGS__});                                                     \
    TLSCOST_OPERATION(name##_decrypt, prepare_##kind, decrypt_##kind, release_##kind,              \
                      .state_bytes = sizeof(mbedtls_##kind##_context), .block_bytes = 1,           \
                      .undoes = #name "_encrypt")

#endif
