/* AES-CMAC. */
#include "steps.h"

#if defined(MBEDTLS_AES_C) && defined(MBEDTLS_CMAC_C)
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/cmac.h>
#else
#include <mbedtls/cmac.h>
#endif

static int start_cmac(void *cipher, tlscost_call *call)
{
    mbedtls_cipher_init(cipher);
    return mbedtls_cipher_setup(cipher, mbedtls_cipher_info_from_values(MBEDTLS_CIPHER_ID_AES,
                                                                        (int)key_bits(call),
                                                                        MBEDTLS_MODE_ECB));
}

static void release_cmac(void *cipher)
{
    mbedtls_cipher_free(cipher);
}

static int set_cmac_key(void *state, tlscost_call *call)
{
    mbedtls_cipher_context_t *cipher = state;
    /* A second key would leak what the first one allocated. */
    if (cipher->cmac_ctx != NULL) {
        release_cmac(cipher);
        const int result = start_cmac(cipher, call);
        if (result != 0) {
            return result;
        }
    }
    return mbedtls_cipher_cmac_starts(cipher, call->key.bytes, key_bits(call));
}

PREPARE_WITH(prepare_cmac, start_cmac, set_cmac_key)

static int tag_of(void *cipher, tlscost_data message, unsigned char *tag)
{
    int result = mbedtls_cipher_cmac_reset(cipher);
    if (result == 0) {
        result = mbedtls_cipher_cmac_update(cipher, message.bytes, message.size);
    }
    return result != 0 ? result : mbedtls_cipher_cmac_finish(cipher, tag);
}

static int make_tag(void *cipher, tlscost_call *call)
{
    call->output_size = FULL_TAG_BYTES;
    return tag_of(cipher, call->input, call->output);
}

static int verify_tag(void *cipher, tlscost_call *call)
{
    unsigned char tag[FULL_TAG_BYTES] = {0};
    unsigned difference = 0;
    const int result = tag_of(cipher, call->message, tag);
    for (size_t i = 0; i < sizeof tag; i++) {
        difference |= (unsigned)(tag[i] ^ call->input.bytes[i]);
    }
    return result != 0 ? result : difference != 0 ? MISMATCH : 0;
}

#define STATE .state_bytes = sizeof(mbedtls_cipher_context_t)
#define CMAC(bits)                                                                                 \
    TLSCOST_OPERATION(aes##bits##_cmac_setkey, start_cmac, set_cmac_key, release_cmac, STATE,      \
                      .confirm = make_tag, .known = {KNOWN_CMAC(bits)});                           \
    TLSCOST_OPERATION(aes##bits##_cmac, prepare_cmac, make_tag, release_cmac, STATE,               \
                      .block_bytes = 1, .known = {KNOWN_CMAC(bits)});                              \
    TLSCOST_OPERATION(aes##bits##_cmac_verify, prepare_cmac, verify_tag, release_cmac, STATE,      \
                      .block_bytes = 1, .undoes = "aes" #bits "_cmac")

CMAC(128);
#if !defined(MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH)
CMAC(192);
CMAC(256);
#endif
#endif
