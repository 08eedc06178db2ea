/* GCM, CCM and ChaCha20-Poly1305, each with a tag of 16 bytes. */
#include "steps.h"

#if defined(MBEDTLS_AES_C) && defined(MBEDTLS_GCM_C)
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/gcm.h>
#else
#include <mbedtls/gcm.h>
#endif

LIFE_OF(gcm)

static int set_gcm_key(void *gcm, tlscost_call *call)
{
    return mbedtls_gcm_setkey(gcm, MBEDTLS_CIPHER_ID_AES, call->key.bytes, key_bits(call));
}

PREPARE_WITH(prepare_gcm, start_gcm, set_gcm_key)

static int encrypt_gcm(void *gcm, tlscost_call *call)
{
    const size_t size = call->input.size;
    call->output_size = size + FULL_TAG_BYTES;
    return mbedtls_gcm_crypt_and_tag(gcm, MBEDTLS_GCM_ENCRYPT, size, call->nonce.bytes,
                                     call->nonce.size, call->associated.bytes,
                                     call->associated.size, call->input.bytes, call->output,
                                     FULL_TAG_BYTES, call->output + size);
}

static int decrypt_gcm(void *gcm, tlscost_call *call)
{
    const size_t size = call->output_size = call->input.size - FULL_TAG_BYTES;
    return mbedtls_gcm_auth_decrypt(gcm, size, call->nonce.bytes, call->nonce.size,
                                    call->associated.bytes, call->associated.size,
                                    call->input.bytes + size, FULL_TAG_BYTES, call->input.bytes,
                                    call->output);
}

KEYED_CIPHER(aes128_gcm, gcm, KNOWN_GCM_128);
#if !defined(MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH)
KEYED_CIPHER(aes192_gcm, gcm, KNOWN_GCM_192);
KEYED_CIPHER(aes256_gcm, gcm, KNOWN_GCM_256);
#endif
#endif

#if defined(MBEDTLS_AES_C) && defined(MBEDTLS_CCM_C)
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/ccm.h>
#else
#include <mbedtls/ccm.h>
#endif

LIFE_OF(ccm)

static int set_ccm_key(void *ccm, tlscost_call *call)
{
    return mbedtls_ccm_setkey(ccm, MBEDTLS_CIPHER_ID_AES, call->key.bytes, key_bits(call));
}

PREPARE_WITH(prepare_ccm, start_ccm, set_ccm_key)

static int encrypt_ccm(void *ccm, tlscost_call *call)
{
    const size_t size = call->input.size;
    call->output_size = size + FULL_TAG_BYTES;
    return mbedtls_ccm_encrypt_and_tag(ccm, size, call->nonce.bytes, call->nonce.size,
                                       call->associated.bytes, call->associated.size,
                                       call->input.bytes, call->output, call->output + size,
                                       FULL_TAG_BYTES);
}

static int decrypt_ccm(void *ccm, tlscost_call *call)
{
    const size_t size = call->output_size = call->input.size - FULL_TAG_BYTES;
    return mbedtls_ccm_auth_decrypt(ccm, size, call->nonce.bytes, call->nonce.size,
                                    call->associated.bytes, call->associated.size,
                                    call->input.bytes, call->output, call->input.bytes + size,
                                    FULL_TAG_BYTES);
}

KEYED_CIPHER(aes128_ccm, ccm, KNOWN_CCM_128);
#if !defined(MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH)
KEYED_CIPHER(aes192_ccm, ccm, KNOWN_CCM_192);
KEYED_CIPHER(aes256_ccm, ccm, KNOWN_CCM_256);
#endif
#endif

#if defined(MBEDTLS_CHACHAPOLY_C)
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/chachapoly.h>
#else
#include <mbedtls/chachapoly.h>
#endif

LIFE_OF(chachapoly)

static int set_chachapoly_key(void *chachapoly, tlscost_call *call)
{
    return mbedtls_chachapoly_setkey(chachapoly, call->key.bytes);
}

PREPARE_WITH(prepare_chachapoly, start_chachapoly, set_chachapoly_key)

static int encrypt_chachapoly(void *chachapoly, tlscost_call *call)
{
    const size_t size = call->input.size;
    call->output_size = size + FULL_TAG_BYTES;
    return mbedtls_chachapoly_encrypt_and_tag(chachapoly, size, call->nonce.bytes,
                                              call->associated.bytes, call->associated.size,
                                              call->input.bytes, call->output, call->output + size);
}

static int decrypt_chachapoly(void *chachapoly, tlscost_call *call)
{
    const size_t size = call->output_size = call->input.size - FULL_TAG_BYTES;
    return mbedtls_chachapoly_auth_decrypt(
        chachapoly, size, call->nonce.bytes, call->associated.bytes, call->associated.size,
        call->input.bytes + size, call->input.bytes, call->output);
}

KEYED_CIPHER(chacha20_poly1305, chachapoly, KNOWN_CHACHA20_POLY1305);
#endif
