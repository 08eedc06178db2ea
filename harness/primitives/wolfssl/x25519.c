/* X25519. For the secret, the key is this side's scalar and the other side's point. */
#include "steps.h"

#if defined(HAVE_CURVE25519)
#include <wolfssl/wolfcrypt/curve25519.h>

#define BYTES CURVE25519_KEYSIZE
#define ORDER EC25519_LITTLE_ENDIAN

typedef struct {
    curve25519_key own;
    curve25519_key others;
} x25519_keys;

static int start_x25519(void *key, tlscost_call *call)
{
    int result = wc_curve25519_init(key);
#if defined(WOLFSSL_CURVE25519_BLINDING)
    THEN(result, wc_curve25519_set_rng(key, call->generator));
#endif
    (void)call;
    return result;
}

static void release_x25519(void *key)
{
    wc_curve25519_free(key);
}

static int make_public(void *key, tlscost_call *call)
{
    word32 size = BYTES;
    int result = wc_curve25519_make_key(call->generator, BYTES, key);
    call->output_size = BYTES;
    return THEN(result, wc_curve25519_export_public_ex(key, call->output, &size, ORDER));
}

static int agree(curve25519_key *own, curve25519_key *others, unsigned char *secret)
{
    word32 size = BYTES;
    return wc_curve25519_shared_secret_ex(own, others, secret, &size, ORDER);
}

static int confirm_public(void *own, tlscost_call *call)
{
    curve25519_key others;
    int result = start_x25519(&others, call);
    THEN(result, make_public(&others, call));
    THEN(result, agree(own, &others, call->output));
    THEN(result, agree(&others, own, call->output + BYTES));
    release_x25519(&others);
    return THEN(result, memcmp(call->output, call->output + BYTES, BYTES) == 0 ? 0 : MISMATCH);
}

static int read_both(void *state, tlscost_call *call)
{
    x25519_keys *keys = state;
    const unsigned char *key = call->key.bytes;
    int result = start_x25519(&keys->own, call);
    THEN(result, wc_curve25519_init(&keys->others));
    THEN(result, wc_curve25519_import_private_ex(key, BYTES, &keys->own, ORDER));
    return THEN(result, wc_curve25519_import_public_ex(key + BYTES, BYTES, &keys->others, ORDER));
}

static int make_secret(void *state, tlscost_call *call)
{
    x25519_keys *keys = state;
    call->output_size = BYTES;
    return agree(&keys->own, &keys->others, call->output);
}

static void release_both(void *keys)
{
    release_x25519(&((x25519_keys *)keys)->own);
    release_x25519(&((x25519_keys *)keys)->others);
}

TLSCOST_OPERATION(x25519_keygen, start_x25519, make_public, release_x25519,
                  .state_bytes = sizeof(curve25519_key), .confirm = confirm_public);
TLSCOST_OPERATION(x25519_secret, read_both, make_secret, release_both,
                  .state_bytes = sizeof(x25519_keys), .known = {KNOWN_X25519});
#endif
