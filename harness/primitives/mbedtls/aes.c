/* AES's key schedules, ECB and CBC. */
#include "steps.h"

#if defined(MBEDTLS_AES_C)
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/aes.h>
#else
#include <mbedtls/aes.h>
#endif

#define BLOCK_BYTES 16
#define STATE .state_bytes = sizeof(mbedtls_aes_context)

LIFE_OF(aes)

static int ecb(void *aes, tlscost_call *call, int direction)
{
    int result = 0;
    call->output_size = call->input.size;
    for (size_t i = 0; i < call->input.size && result == 0; i += BLOCK_BYTES) {
        result = mbedtls_aes_crypt_ecb(aes, direction, call->input.bytes + i, call->output + i);
    }
    return result;
}

#if defined(MBEDTLS_CIPHER_MODE_CBC)
static int cbc(void *aes, tlscost_call *call, int direction)
{
    unsigned char vector[BLOCK_BYTES];
    memcpy(vector, call->nonce.bytes, sizeof vector);
    call->output_size = call->input.size;
    return mbedtls_aes_crypt_cbc(aes, direction, call->input.size, vector, call->input.bytes,
                                 call->output);
}
#endif

#define STEP(mode, way, direction)                                                                 \
    static int mode##_##way(void *aes, tlscost_call *call)                                         \
    {                                                                                              \
        return mode(aes, call, direction);                                                         \
    }

static int set_encrypt_key(void *aes, tlscost_call *call)
{
    return mbedtls_aes_setkey_enc(aes, call->key.bytes, key_bits(call));
}

PREPARE_WITH(prepare_encrypt, start_aes, set_encrypt_key)
STEP(ecb, encrypt, MBEDTLS_AES_ENCRYPT)

#define ENCRYPTION(bits)                                                                           \
    TLSCOST_OPERATION(aes##bits##_setkey_encrypt, start_aes, set_encrypt_key, release_aes, STATE,  \
                      .confirm = ecb_encrypt, .known = {KNOWN_ECB(bits)});                         \
    TLSCOST_OPERATION(aes##bits##_ecb_encrypt, prepare_encrypt, ecb_encrypt, release_aes, STATE,   \
                      .block_bytes = BLOCK_BYTES, .known = {KNOWN_ECB(bits)})

ENCRYPTION(128);
#if !defined(MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH)
ENCRYPTION(192);
ENCRYPTION(256);
#endif

#if !defined(MBEDTLS_BLOCK_CIPHER_NO_DECRYPT)
static int set_decrypt_key(void *aes, tlscost_call *call)
{
    return mbedtls_aes_setkey_dec(aes, call->key.bytes, key_bits(call));
}

PREPARE_WITH(prepare_decrypt, start_aes, set_decrypt_key)
STEP(ecb, decrypt, MBEDTLS_AES_DECRYPT)

#define DECRYPTION(bits)                                                                           \
    TLSCOST_OPERATION(aes##bits##_setkey_decrypt, start_aes, set_decrypt_key, release_aes, STATE,  \
                      .confirm = ecb_decrypt, .known = {KNOWN_ECB_BACKWARDS(bits)});               \
    TLSCOST_OPERATION(aes##bits##_ecb_decrypt, prepare_decrypt, ecb_decrypt, release_aes, STATE,   \
                      .block_bytes = BLOCK_BYTES, .undoes = "aes" #bits "_ecb_encrypt")

DECRYPTION(128);
#if !defined(MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH)
DECRYPTION(192);
DECRYPTION(256);
#endif
#endif

#if defined(MBEDTLS_CIPHER_MODE_CBC)
STEP(cbc, encrypt, MBEDTLS_AES_ENCRYPT)
STEP(cbc, decrypt, MBEDTLS_AES_DECRYPT)

#define CBC(bits)                                                                                  \
    TLSCOST_OPERATION(aes##bits##_cbc_encrypt, prepare_encrypt, cbc_encrypt, release_aes, STATE,   \
                      .block_bytes = BLOCK_BYTES, .known = {KNOWN_CBC(bits)});                     \
    TLSCOST_OPERATION(aes##bits##_cbc_decrypt, prepare_decrypt, cbc_decrypt, release_aes, STATE,   \
                      .block_bytes = BLOCK_BYTES, .undoes = "aes" #bits "_cbc_encrypt")

CBC(128);
#if !defined(MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH)
CBC(192);
CBC(256);
#endif
#endif

#endif
