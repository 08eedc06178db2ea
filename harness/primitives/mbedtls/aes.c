/* AES's key schedules, ECB and CBC. The vectors are those of NIST SP 800-38A, F.1 and F.2. */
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

#define ENCRYPTION(bits, ciphertext)                                                               \
    TLSCOST_OPERATION(aes##bits##_setkey_encrypt, start_aes, set_encrypt_key, release_aes, STATE,  \
                      .confirm = ecb_encrypt,                                                      \
                      .known = {NIST_KEY_##bits, .input = NIST_BLOCKS, .output = (ciphertext)});   \
    TLSCOST_OPERATION(aes##bits##_ecb_encrypt, prepare_encrypt, ecb_encrypt, release_aes, STATE,   \
                      .block_bytes = BLOCK_BYTES,                                                  \
                      .known = {NIST_KEY_##bits, .input = NIST_BLOCKS, .output = (ciphertext)})

#define ECB_128 "3ad77bb40d7a3660a89ecaf32466ef97f5d3d58503b9699de785895a96fdbaaf"
#define ECB_192 "bd334f1d6e45f25ff712a214571fa5cc974104846d0ad3ad7734ecb3ecee4eef"
#define ECB_256 "f3eed1bdb5d2a03c064b5a7e3db181f8591ccb10d410ed26dc5ba74a31362870"

ENCRYPTION(128, ECB_128);
#if !defined(MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH)
ENCRYPTION(192, ECB_192);
ENCRYPTION(256, ECB_256);
#endif

#if !defined(MBEDTLS_BLOCK_CIPHER_NO_DECRYPT)
static int set_decrypt_key(void *aes, tlscost_call *call)
{
    return mbedtls_aes_setkey_dec(aes, call->key.bytes, key_bits(call));
}

PREPARE_WITH(prepare_decrypt, start_aes, set_decrypt_key)
STEP(ecb, decrypt, MBEDTLS_AES_DECRYPT)

#define DECRYPTION(bits, ciphertext)                                                               \
    TLSCOST_OPERATION(aes##bits##_setkey_decrypt, start_aes, set_decrypt_key, release_aes, STATE,  \
                      .confirm = ecb_decrypt,                                                      \
                      .known = {NIST_KEY_##bits, .input = (ciphertext), .output = NIST_BLOCKS});   \
    TLSCOST_OPERATION(aes##bits##_ecb_decrypt, prepare_decrypt, ecb_decrypt, release_aes, STATE,   \
                      .block_bytes = BLOCK_BYTES, .undoes = "aes" #bits "_ecb_encrypt")

DECRYPTION(128, ECB_128);
#if !defined(MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH)
DECRYPTION(192, ECB_192);
DECRYPTION(256, ECB_256);
#endif
#endif

#if defined(MBEDTLS_CIPHER_MODE_CBC)
STEP(cbc, encrypt, MBEDTLS_AES_ENCRYPT)
STEP(cbc, decrypt, MBEDTLS_AES_DECRYPT)

#define CBC(bits, ciphertext)                                                                      \
    TLSCOST_OPERATION(aes##bits##_cbc_encrypt, prepare_encrypt, cbc_encrypt, release_aes, STATE,   \
                      .block_bytes = BLOCK_BYTES,                                                  \
                      .known = {NIST_KEY_##bits, "000102030405060708090a0b0c0d0e0f",               \
                                .input = NIST_BLOCKS, .output = (ciphertext)});                    \
    TLSCOST_OPERATION(aes##bits##_cbc_decrypt, prepare_decrypt, cbc_decrypt, release_aes, STATE,   \
                      .block_bytes = BLOCK_BYTES, .undoes = "aes" #bits "_cbc_encrypt")

CBC(128, "7649abac8119b246cee98e9b12e9197d5086cb9b507219ee95db113a917678b2");
#if !defined(MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH)
CBC(192, "4f021db243bc633d7178183a9fa071e8b4d9ada9ad7dedf4e5e738763f69145a");
CBC(256, "f58c4c04d6e5f1ba779eabfb5f7bfbd69cfc4e967edb808d679f777bc6702c7d");
#endif
#endif

#endif
