/* The hashes, from start to digest, and HMAC. */
#include "steps.h"

#include <mbedtls/md.h>
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/md5.h>
#include <mbedtls/private/sha1.h>
#include <mbedtls/private/sha256.h>
#include <mbedtls/private/sha512.h>
#else
#include <mbedtls/md5.h>
#include <mbedtls/sha1.h>
#include <mbedtls/sha256.h>
#include <mbedtls/sha512.h>
#endif

#if MBEDTLS_VERSION_MAJOR >= 3
#define FUNCTION_OF(hash) mbedtls_##hash
#else
#define FUNCTION_OF(hash) mbedtls_##hash##_ret
#endif

/* The last arguments are those of mbedTLS's function, after the input. */
#define HASH(name, function, ...)                                                                  \
    static int hash_##name(void *state, tlscost_call *call)                                        \
    {                                                                                              \
        (void)state;                                                                               \
        call->output_size = sizeof(DIGEST_##name) / 2;                                             \
        return FUNCTION_OF(function)(call->input.bytes, call->input.size, __VA_ARGS__);            \
    }                                                                                              \
    TLSCOST_OPERATION(name, NULL, hash_##name, NULL, .block_bytes = 1, .known = {KNOWN_HASH(name)})

#if defined(MBEDTLS_MD_C)
static void release_hmac(void *md)
{
    mbedtls_md_free(md);
}

#if MBEDTLS_VERSION_MAJOR >= 4
static int set_up_hmac(mbedtls_md_context_t *md, const mbedtls_md_info_t *hash)
{
    const int result = mbedtls_md_setup(md, hash, 0);
    return result != 0 ? result : mbedtls_md_hmac_setup(md, hash);
}
#else
#define set_up_hmac(md, hash) mbedtls_md_setup(md, hash, 1)
#endif

static int set_hmac_key(void *md, tlscost_call *call)
{
    return mbedtls_md_hmac_starts(md, call->key.bytes, call->key.size);
}

/* As a record's MAC is made: the padded keys are kept, and hashed anew for each message. */
static int make_tag(void *state, tlscost_call *call)
{
    mbedtls_md_context_t *md = state;
    int result = mbedtls_md_hmac_update(md, call->input.bytes, call->input.size);
    if (result == 0) {
        result = mbedtls_md_hmac_finish(md, call->output);
    }
    call->output_size = mbedtls_md_get_size(md->md_info);
    return result != 0 ? result : mbedtls_md_hmac_reset(md);
}

#define HMAC(name, type)                                                                           \
    static int start_##name(void *md, tlscost_call *call)                                          \
    {                                                                                              \
        (void)call;                                                                                \
        mbedtls_md_init(md);                                                                       \
        return set_up_hmac(md, mbedtls_md_info_from_type(type));                                   \
    }                                                                                              \
    PREPARE_WITH(prepare_##name, start_##name, set_hmac_key)                                       \
    TLSCOST_OPERATION(hmac_##name##_setkey, start_##name, set_hmac_key, release_hmac,              \
                      .state_bytes = sizeof(mbedtls_md_context_t), .confirm = make_tag,            \
                      .known = {KNOWN_HMAC_##name});                                               \
    TLSCOST_OPERATION(hmac_##name, prepare_##name, make_tag, release_hmac,                         \
                      .state_bytes = sizeof(mbedtls_md_context_t), .block_bytes = 1,               \
                      .known = {KNOWN_HMAC_##name})
#else
#define HMAC(name, type) struct no_hmac_##name
#endif

#if defined(MBEDTLS_MD5_C)
HASH(md5, md5, call->output);
HMAC(md5, MBEDTLS_MD_MD5);
#endif

#if defined(MBEDTLS_SHA1_C)
HASH(sha1, sha1, call->output);
HMAC(sha1, MBEDTLS_MD_SHA1);
#endif

#if defined(MBEDTLS_SHA256_C)
HASH(sha256, sha256, call->output, 0);
HMAC(sha256, MBEDTLS_MD_SHA256);
#endif

#if defined(MBEDTLS_SHA384_C) ||                                                                   \
    (MBEDTLS_VERSION_MAJOR < 3 && defined(MBEDTLS_SHA512_C) && !defined(MBEDTLS_SHA512_NO_SHA384))
HASH(sha384, sha512, call->output, 1);
HMAC(sha384, MBEDTLS_MD_SHA384);
#endif

#if defined(MBEDTLS_SHA512_C)
HASH(sha512, sha512, call->output, 0);
HMAC(sha512, MBEDTLS_MD_SHA512);
#endif
