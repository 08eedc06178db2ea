/* What ML-KEM and ML-DSA share. Their random input is the vector's nonce, so that the very call
 * that is counted has a known answer.
 *
 * Their outputs are long, so each answer is a SHA-256. OpenSSL 4.0.1 gave them, and kyber-py 1.2.0
 * and dilithium-py 1.5.1 gave the same. */
#ifndef TLSCOST_LATTICES_H
#define TLSCOST_LATTICES_H

#include "steps.h"

#include <wolfssl/wolfcrypt/sha256.h>

#define SEED_BYTES ((size_t)32)
#define SEEDS                                                                                      \
    "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"                             \
    "202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f"                             \
    "404142434445464748494a4b4c4d4e4f505152535455565758595a5b5c5d5e5f"

/* Defines a `make_key`, which must leave nothing in the state. */
#define KEY_MAKER(name, start, write, release)                                                     \
    static int name(void *state, tlscost_call *call)                                               \
    {                                                                                              \
        int result = start(state, call);                                                           \
        THEN(result, write(state, call));                                                          \
        release(state);                                                                            \
        return result;                                                                             \
    }

/* Puts its digest in the output's place. */
static inline int digest_output(void *state, tlscost_call *call)
{
    wc_Sha256 hash;
    int result = wc_InitSha256(&hash);
    (void)state;
    THEN(result, wc_Sha256Update(&hash, call->output, (word32)call->output_size));
    THEN(result, wc_Sha256Final(&hash, call->output));
    wc_Sha256Free(&hash);
    call->output_size = WC_SHA256_DIGEST_SIZE;
    return result;
}

/* In the output, past the room for two secrets: a copy of `data` with its last bit changed. */
static inline const unsigned char *damaged(tlscost_call *call, tlscost_data data)
{
    unsigned char *copy = memcpy(call->output + 2 * SEED_BYTES, data.bytes, data.size);
    copy[data.size - 1] ^= 1U;
    return copy;
}

#endif
