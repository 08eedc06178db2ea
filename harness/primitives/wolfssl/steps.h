/* What wolfSSL's operations share. A call's generator is a WC_RNG. */
#ifndef TLSCOST_WOLFSSL_STEPS_H
#define TLSCOST_WOLFSSL_STEPS_H

#include "primitives/algorithm.h"
#include "primitives/vectors.h"

#include <wolfssl/wolfcrypt/settings.h>
#include <wolfssl/wolfcrypt/types.h>

#include <string.h>

#define FULL_TAG_BYTES 16
/* From a `confirm` or a verifier. No error of wolfCrypt is positive. */
#define MISMATCH 1

/* The two arguments by which wolfCrypt takes some data. */
#define SPAN(data) (data).bytes, (word32)(data).size

/* Makes the call, unless an earlier one has failed. */
#define THEN(result, call) ((result) = (result) != 0 ? (result) : (call))

/* Defines a `prepare` that does one step, and then another. */
#define IN_TURN(name, first, second)                                                               \
    static int name(void *state, tlscost_call *call)                                               \
    {                                                                                              \
        int result = first(state, call);                                                           \
        return THEN(result, second(state, call));                                                  \
    }

/* A cipher whose directions share one key schedule. `life` names its `start_` and `release_`. */
#define SHARED_KEY_CIPHER(name, kind, life, type, ...)                                             \
    TLSCOST_OPERATION(name##_setkey, start_##life, set_##kind##_key, release_##life,               \
                      .state_bytes = sizeof(type), .confirm = encrypt_##kind,                      \
                      .known = {__VA_ARGS__});                                                     \
    TLSCOST_OPERATION(name##_encrypt, prepare_##kind, encrypt_##kind, release_##life,              \
                      .state_bytes = sizeof(type), .block_bytes = 1, .known = {__VA_ARGS__});      \
    TLSCOST_OPERATION(name##_decrypt, prepare_##kind, decrypt_##kind, release_##life,              \
                      .state_bytes = sizeof(type), .block_bytes = 1, .undoes = #name "_encrypt")

/* Where the next part of the output goes. */
static inline unsigned char *appended(tlscost_call *call, size_t size)
{
    call->output_size += size;
    return call->output + call->output_size - size;
}

/* In constant time, as an application must. */
static inline int compare_tags(const unsigned char *one, const unsigned char *other)
{
    unsigned difference = 0;
    for (size_t i = 0; i < FULL_TAG_BYTES; i++) {
        difference |= (unsigned)(one[i] ^ other[i]);
    }
    return difference != 0 ? MISMATCH : 0;
}

#endif
