/* AES's key schedules, and its modes. GCM and CCM have a tag of 16 bytes. */
#include "steps.h"

#if !defined(NO_AES)
#include <wolfssl/wolfcrypt/aes.h>

#define STATE .state_bytes = sizeof(Aes)

static inline int start_aes(void *aes, tlscost_call *call)
{
    (void)call;
    return wc_AesInit(aes, NULL, INVALID_DEVID);
}

static inline void release_aes(void *aes)
{
    wc_AesFree(aes);
}

/* Defines the key's set-up for one direction, and a `prepare` with it. */
#define DIRECTION(way, direction)                                                                  \
    static int set_##way##_key(void *aes, tlscost_call *call)                                      \
    {                                                                                              \
        return wc_AesSetKey(aes, SPAN(call->key), NULL, direction);                                \
    }                                                                                              \
    IN_TURN(prepare_##way, start_aes, set_##way##_key)

#if defined(HAVE_AES_ECB) || defined(HAVE_AES_CBC)
DIRECTION(encrypt, AES_ENCRYPTION)
#if defined(HAVE_AES_DECRYPT)
DIRECTION(decrypt, AES_DECRYPTION)
#endif
#endif

#define ECB_STEP(way, function)                                                                    \
    static int ecb_##way(void *aes, tlscost_call *call)                                            \
    {                                                                                              \
        call->output_size = call->input.size;                                                      \
        return function(aes, call->output, SPAN(call->input));                                     \
    }

#define CBC_STEP(way, function)                                                                    \
    static int cbc_##way(void *aes, tlscost_call *call)                                            \
    {                                                                                              \
        int result = wc_AesSetIV(aes, call->nonce.bytes);                                          \
        call->output_size = call->input.size;                                                      \
        return THEN(result, function(aes, call->output, SPAN(call->input)));                       \
    }

/* wolfCrypt's functions of GCM and of CCM take the same arguments. */
#define AEAD_STEPS(kind, Kind)                                                                     \
    static int set_##kind##_key(void *aes, tlscost_call *call)                                     \
    {                                                                                              \
        return wc_Aes##Kind##SetKey(aes, SPAN(call->key));                                         \
    }                                                                                              \
    IN_TURN(prepare_##kind, start_aes, set_##kind##_key)                                           \
    static int encrypt_##kind(void *aes, tlscost_call *call)                                       \
    {                                                                                              \
        call->output_size = call->input.size + FULL_TAG_BYTES;                                     \
        return wc_Aes##Kind##Encrypt(aes, call->output, SPAN(call->input), SPAN(call->nonce),      \
                                     call->output + call->input.size, FULL_TAG_BYTES,              \
                                     SPAN(call->associated));                                      \
    }                                                                                              \
    static int decrypt_##kind(void *aes, tlscost_call *call)                                       \
    {                                                                                              \
        const size_t size = call->output_size = call->input.size - FULL_TAG_BYTES;                 \
        return wc_Aes##Kind##Decrypt(aes, call->output, call->input.bytes, (word32)size,           \
                                     SPAN(call->nonce), call->input.bytes + size, FULL_TAG_BYTES,  \
                                     SPAN(call->associated));                                      \
    }

/* Repeats a definition for each size of key that the build has. */
#if defined(WOLFSSL_AES_128)
#define WITH_128(define) define(128);
#else
#define WITH_128(define)
#endif
#if defined(WOLFSSL_AES_192)
#define WITH_192(define) define(192);
#else
#define WITH_192(define)
#endif
#if defined(WOLFSSL_AES_256)
#define WITH_256(define) define(256);
#else
#define WITH_256(define)
#endif
#define WITH_EACH_KEY(define) WITH_128(define) WITH_192(define) WITH_256(define)

#if defined(HAVE_AES_ECB)
ECB_STEP(encrypt, wc_AesEcbEncrypt)
#define ECB_ENCRYPTION(bits)                                                                       \
    TLSCOST_OPERATION(aes##bits##_setkey_encrypt, start_aes, set_encrypt_key, release_aes, STATE,  \
                      .confirm = ecb_encrypt, .known = {KNOWN_ECB(bits)});                         \
    TLSCOST_OPERATION(aes##bits##_ecb_encrypt, prepare_encrypt, ecb_encrypt, release_aes, STATE,   \
                      .block_bytes = WC_AES_BLOCK_SIZE, .known = {KNOWN_ECB(bits)})
WITH_EACH_KEY(ECB_ENCRYPTION)

#if defined(HAVE_AES_DECRYPT)
ECB_STEP(decrypt, wc_AesEcbDecrypt)
#define ECB_DECRYPTION(bits)                                                                       \
    TLSCOST_OPERATION(aes##bits##_setkey_decrypt, start_aes, set_decrypt_key, release_aes, STATE,  \
                      .confirm = ecb_decrypt, .known = {KNOWN_ECB_BACKWARDS(bits)});               \
    TLSCOST_OPERATION(aes##bits##_ecb_decrypt, prepare_decrypt, ecb_decrypt, release_aes, STATE,   \
                      .block_bytes = WC_AES_BLOCK_SIZE, .undoes = "aes" #bits "_ecb_encrypt")
WITH_EACH_KEY(ECB_DECRYPTION)
#endif
#endif

#if defined(HAVE_AES_CBC)
CBC_STEP(encrypt, wc_AesCbcEncrypt)
#define CBC_ENCRYPTION(bits)                                                                       \
    TLSCOST_OPERATION(aes##bits##_cbc_encrypt, prepare_encrypt, cbc_encrypt, release_aes, STATE,   \
                      .block_bytes = WC_AES_BLOCK_SIZE, .known = {KNOWN_CBC(bits)})
WITH_EACH_KEY(CBC_ENCRYPTION)

#if defined(HAVE_AES_DECRYPT)
CBC_STEP(decrypt, wc_AesCbcDecrypt)
#define CBC_DECRYPTION(bits)                                                                       \
    TLSCOST_OPERATION(aes##bits##_cbc_decrypt, prepare_decrypt, cbc_decrypt, release_aes, STATE,   \
                      .block_bytes = WC_AES_BLOCK_SIZE, .undoes = "aes" #bits "_cbc_encrypt")
WITH_EACH_KEY(CBC_DECRYPTION)
#endif
#endif

#if defined(HAVE_AESGCM) && (defined(HAVE_AES_DECRYPT) || defined(HAVE_AESGCM_DECRYPT))
AEAD_STEPS(gcm, Gcm)
#define GCM(bits) SHARED_KEY_CIPHER(aes##bits##_gcm, gcm, aes, Aes, KNOWN_GCM_##bits)
WITH_EACH_KEY(GCM)
#endif

#if defined(HAVE_AESCCM) && defined(HAVE_AES_DECRYPT)
AEAD_STEPS(ccm, Ccm)
#define CCM(bits) SHARED_KEY_CIPHER(aes##bits##_ccm, ccm, aes, Aes, KNOWN_CCM_##bits)
WITH_EACH_KEY(CCM)
#endif

#if defined(WOLFSSL_CMAC) && defined(WOLFSSL_AES_DIRECT)
#include <wolfssl/wolfcrypt/cmac.h>

static int set_cmac_key(void *cmac, tlscost_call *call)
{
    return wc_InitCmac(cmac, SPAN(call->key), WC_CMAC_AES, NULL);
}

static void release_cmac(void *cmac)
{
    (void)wc_CmacFree(cmac);
}

/* wolfCrypt has no call that starts another message under the same key, so this does that. */
static int tag_of(Cmac *cmac, tlscost_data message, unsigned char *tag)
{
    word32 size = FULL_TAG_BYTES;
    memset(cmac->digest, 0, sizeof cmac->digest);
    cmac->bufferSz = cmac->totalSz = 0;
    int result = wc_CmacUpdate(cmac, SPAN(message));
    return THEN(result, wc_CmacFinalNoFree(cmac, tag, &size));
}

static int make_tag(void *cmac, tlscost_call *call)
{
    call->output_size = FULL_TAG_BYTES;
    return tag_of(cmac, call->input, call->output);
}

static int verify_tag(void *cmac, tlscost_call *call)
{
    unsigned char tag[FULL_TAG_BYTES] = {0};
    int result = tag_of(cmac, call->message, tag);
    return THEN(result, compare_tags(tag, call->input.bytes));
}

#define CMAC_STATE .state_bytes = sizeof(Cmac)
#define CMAC(bits)                                                                                 \
    TLSCOST_OPERATION(aes##bits##_cmac_setkey, NULL, set_cmac_key, release_cmac, CMAC_STATE,       \
                      .confirm = make_tag, .known = {KNOWN_CMAC(bits)});                           \
    TLSCOST_OPERATION(aes##bits##_cmac, set_cmac_key, make_tag, release_cmac, CMAC_STATE,          \
                      .block_bytes = 1, .known = {KNOWN_CMAC(bits)});                              \
    TLSCOST_OPERATION(aes##bits##_cmac_verify, set_cmac_key, verify_tag, release_cmac, CMAC_STATE, \
                      .block_bytes = 1, .undoes = "aes" #bits "_cmac")
WITH_EACH_KEY(CMAC)
#endif

#endif
