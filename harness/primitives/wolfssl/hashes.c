/* The hashes, from start to digest, and HMAC. */
#include "steps.h"

#include <wolfssl/wolfcrypt/hash.h>
#include <wolfssl/wolfcrypt/hmac.h>

#if !defined(NO_HMAC)
static int start_hmac(void *hmac, tlscost_call *call)
{
    (void)call;
    return wc_HmacInit(hmac, NULL, INVALID_DEVID);
}

static void release_hmac(void *hmac)
{
    wc_HmacFree(hmac);
}

/* As a record's MAC is made: the padded keys are kept, and hashed anew for each message. */
#define HMAC(name, type)                                                                           \
    static int set_##name##_key(void *hmac, tlscost_call *call)                                    \
    {                                                                                              \
        return wc_HmacSetKey(hmac, type, SPAN(call->key));                                         \
    }                                                                                              \
    static int tag_##name(void *hmac, tlscost_call *call)                                          \
    {                                                                                              \
        int result = wc_HmacUpdate(hmac, SPAN(call->input));                                       \
        call->output_size = type##_DIGEST_SIZE;                                                    \
        return THEN(result, wc_HmacFinal(hmac, call->output));                                     \
    }                                                                                              \
    IN_TURN(prepare_##name, start_hmac, set_##name##_key)                                          \
    TLSCOST_OPERATION(hmac_##name##_setkey, start_hmac, set_##name##_key, release_hmac,            \
                      .state_bytes = sizeof(Hmac), .confirm = tag_##name,                          \
                      .known = {KNOWN_HMAC_##name});                                               \
    TLSCOST_OPERATION(hmac_##name, prepare_##name, tag_##name, release_hmac,                       \
                      .state_bytes = sizeof(Hmac), .block_bytes = 1, .known = {KNOWN_HMAC_##name})
#else
#define HMAC(name, type) struct no_hmac_##name
#endif

/* Not by wc_Sha256Hash and its kin, which a build may leave out. */
#define HASH(name, Name)                                                                           \
    static int hash_##name(void *state, tlscost_call *call)                                        \
    {                                                                                              \
        wc_##Name hash;                                                                            \
        int result = wc_Init##Name(&hash);                                                         \
        (void)state;                                                                               \
        call->output_size = sizeof(DIGEST_##name) / 2;                                             \
        THEN(result, wc_##Name##Update(&hash, SPAN(call->input)));                                 \
        THEN(result, wc_##Name##Final(&hash, call->output));                                       \
        wc_##Name##Free(&hash);                                                                    \
        return result;                                                                             \
    }                                                                                              \
    TLSCOST_OPERATION(name, NULL, hash_##name, NULL, .block_bytes = 1, .known = {KNOWN_HASH(name)})

#if !defined(NO_MD5)
HASH(md5, Md5);
HMAC(md5, WC_MD5);
#endif
#if !defined(NO_SHA)
HASH(sha1, Sha);
HMAC(sha1, WC_SHA);
#endif
#if !defined(NO_SHA256)
HASH(sha256, Sha256);
HMAC(sha256, WC_SHA256);
#endif
#if defined(WOLFSSL_SHA384)
HASH(sha384, Sha384);
HMAC(sha384, WC_SHA384);
#endif
#if defined(WOLFSSL_SHA512)
HASH(sha512, Sha512);
HMAC(sha512, WC_SHA512);
#endif
