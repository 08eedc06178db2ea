/* The hashes, from start to digest, and HMAC. The vectors are the digests of "abc" in RFC 1321 and
 * FIPS 180, and the first test case of RFC 2202 and RFC 4231. */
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
#define HASH(name, function, digest, ...)                                                          \
    static int hash_##name(void *state, tlscost_call *call)                                        \
    {                                                                                              \
        (void)state;                                                                               \
        call->output_size = sizeof(digest) / 2;                                                    \
        return FUNCTION_OF(function)(call->input.bytes, call->input.size, __VA_ARGS__);            \
    }                                                                                              \
    TLSCOST_OPERATION(name, NULL, hash_##name, NULL, .block_bytes = 1,                             \
                      .known = {.input = "616263", .output = (digest)})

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

#define HMAC(name, type, key, tag)                                                                 \
    static int start_##name(void *md, tlscost_call *call)                                          \
    {                                                                                              \
        (void)call;                                                                                \
        mbedtls_md_init(md);                                                                       \
        return set_up_hmac(md, mbedtls_md_info_from_type(type));                                   \
    }                                                                                              \
    PREPARE_WITH(prepare_##name, start_##name, set_hmac_key)                                       \
    TLSCOST_OPERATION(hmac_##name##_setkey, start_##name, set_hmac_key, release_hmac,              \
                      .state_bytes = sizeof(mbedtls_md_context_t), .confirm = make_tag,            \
                      .known = {key, .input = "4869205468657265", .output = (tag)});               \
    TLSCOST_OPERATION(hmac_##name, prepare_##name, make_tag, release_hmac,                         \
                      .state_bytes = sizeof(mbedtls_md_context_t), .block_bytes = 1,               \
                      .known = {key, .input = "4869205468657265", .output = (tag)})
#else
#define HMAC(name, type, key, tag) struct no_hmac_##name
#endif

#define SHORT_KEY "0b0b0b0b0b0b0b0b0b0b0b0b0b0b0b0b"
#define KEY SHORT_KEY "0b0b0b0b"

#if defined(MBEDTLS_MD5_C)
HASH(md5, md5, "900150983cd24fb0d6963f7d28e17f72", call->output);
HMAC(md5, MBEDTLS_MD_MD5, SHORT_KEY, "9294727a3638bb1c13f48ef8158bfc9d");
#endif

#if defined(MBEDTLS_SHA1_C)
HASH(sha1, sha1, "a9993e364706816aba3e25717850c26c9cd0d89d", call->output);
HMAC(sha1, MBEDTLS_MD_SHA1, KEY, "b617318655057264e28bc0b6fb378c8ef146be00");
#endif

#if defined(MBEDTLS_SHA256_C)
HASH(sha256, sha256, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
     call->output, 0);
HMAC(sha256, MBEDTLS_MD_SHA256, KEY,
     "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7");
#endif

#if defined(MBEDTLS_SHA384_C) ||                                                                   \
    (MBEDTLS_VERSION_MAJOR < 3 && defined(MBEDTLS_SHA512_C) && !defined(MBEDTLS_SHA512_NO_SHA384))
HASH(sha384, sha512,
     "cb00753f45a35e8bb5a03d699ac65007272c32ab0eded1631a8b605a43ff5bed"
     "8086072ba1e7cc2358baeca134c825a7",
     call->output, 1);
HMAC(sha384, MBEDTLS_MD_SHA384, KEY,
     "afd03944d84895626b0825f4ab46907f15f9dadbe4101ec682aa034c7cebc59c"
     "faea9ea9076ede7f4af152e8b2fa9cb6");
#endif

#if defined(MBEDTLS_SHA512_C)
HASH(sha512, sha512,
     "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a"
     "2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f",
     call->output, 0);
HMAC(sha512, MBEDTLS_MD_SHA512, KEY,
     "87aa7cdea5ef619d4ff0b4241a1d6cb02379f4e2ce4ec2787ad0b30545e17cde"
     "daa833b7d6b8a702038b274eaea3f4e4be9d914eeb61f1702e696c203a126854");
#endif
