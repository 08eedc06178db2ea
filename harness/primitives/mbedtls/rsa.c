/* RSA with PKCS #1 v1.5, as TLS 1.2 uses it. The host sends the key: N and D, each of the
 * modulus's length, P and Q of half that, and four bytes of E. */
#include "steps.h"

#if defined(MBEDTLS_RSA_C) && defined(MBEDTLS_PKCS1_V15)
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/rsa.h>
#else
#include <mbedtls/rsa.h>
#endif

#define EXPONENT_BYTES 4
#define RANDOM call->random, call->generator

/* 2.x is told which half of the key to use. */
#if MBEDTLS_VERSION_MAJOR >= 3
#define TO_ENCRYPT RANDOM,
#define TO_DECRYPT_OR_SIGN RANDOM,
#define TO_VERIFY
#else
#define TO_ENCRYPT RANDOM, MBEDTLS_RSA_PUBLIC,
#define TO_DECRYPT_OR_SIGN RANDOM, MBEDTLS_RSA_PRIVATE,
#define TO_VERIFY NULL, NULL, MBEDTLS_RSA_PUBLIC,
#endif

static int start_rsa(void *rsa, tlscost_call *call)
{
#if MBEDTLS_VERSION_MAJOR >= 3
    mbedtls_rsa_init(rsa);
#else
    mbedtls_rsa_init(rsa, MBEDTLS_RSA_PKCS_V15, 0);
#endif
    return call->key.size > EXPONENT_BYTES ? 0 : MBEDTLS_ERR_RSA_BAD_INPUT_DATA;
}

static void release_rsa(void *rsa)
{
    mbedtls_rsa_free(rsa);
}

static size_t modulus_bytes(const tlscost_call *call)
{
    return (call->key.size - EXPONENT_BYTES) / 3;
}

#if MBEDTLS_VERSION_NUMBER >= 0x04010000
/* No header that is installed declares this. */
int mbedtls_rsa_deduce_crt(const mbedtls_mpi *p, const mbedtls_mpi *q, const mbedtls_mpi *d,
                           mbedtls_mpi *dp, mbedtls_mpi *dq, mbedtls_mpi *qp);

/* 4.1 reads a key only from DER, so these fill the context as mbedtls_rsa_complete did. */
static int set_public_key(void *state, tlscost_call *call)
{
    mbedtls_rsa_context *rsa = state;
    const size_t size = rsa->len = modulus_bytes(call);
    const unsigned char *key = call->key.bytes;
    const int result = mbedtls_mpi_read_binary(&rsa->N, key, size);
    return result != 0 ? result : mbedtls_mpi_read_binary(&rsa->E, key + 3 * size, EXPONENT_BYTES);
}

static int set_private_key(void *state, tlscost_call *call)
{
    mbedtls_rsa_context *rsa = state;
    const size_t size = modulus_bytes(call);
    const unsigned char *primes = call->key.bytes + 2 * size;
    int result = set_public_key(rsa, call);
    result = result != 0 ? result : mbedtls_mpi_read_binary(&rsa->D, primes - size, size);
    result = result != 0 ? result : mbedtls_mpi_read_binary(&rsa->P, primes, size / 2);
    result = result != 0 ? result : mbedtls_mpi_read_binary(&rsa->Q, primes + size / 2, size / 2);
#if !defined(MBEDTLS_RSA_NO_CRT)
    if (result == 0) {
        result = mbedtls_rsa_deduce_crt(&rsa->P, &rsa->Q, &rsa->D, &rsa->DP, &rsa->DQ, &rsa->QP);
    }
#endif
    return result;
}
#else
static int set_public_key(void *rsa, tlscost_call *call)
{
    const size_t size = modulus_bytes(call);
    const unsigned char *key = call->key.bytes;
    const int result = mbedtls_rsa_import_raw(rsa, key, size, NULL, 0, NULL, 0, NULL, 0,
                                              key + 3 * size, EXPONENT_BYTES);
    return result != 0 ? result : mbedtls_rsa_complete(rsa);
}

static int set_private_key(void *rsa, tlscost_call *call)
{
    const size_t size = modulus_bytes(call);
    const unsigned char *key = call->key.bytes;
    const unsigned char *primes = key + 2 * size;
    const int result =
        mbedtls_rsa_import_raw(rsa, key, size, primes, size / 2, primes + size / 2, size / 2,
                               key + size, size, key + 3 * size, EXPONENT_BYTES);
    return result != 0 ? result : mbedtls_rsa_complete(rsa);
}
#endif

PREPARE_WITH(prepare_public, start_rsa, set_public_key)
PREPARE_WITH(prepare_private, start_rsa, set_private_key)

static int encrypt_rsa(void *rsa, tlscost_call *call)
{
    call->output_size = modulus_bytes(call);
    return mbedtls_rsa_rsaes_pkcs1_v15_encrypt(rsa, TO_ENCRYPT call->input.size, call->input.bytes,
                                               call->output);
}

static int decrypt_rsa(void *rsa, tlscost_call *call)
{
    size_t *size = &call->output_size;
    return mbedtls_rsa_rsaes_pkcs1_v15_decrypt(rsa, TO_DECRYPT_OR_SIGN size, call->input.bytes,
                                               call->output, TLSCOST_MOST_ADDED_BYTES);
}

/* The message stands for a digest of SHA-256. */
static int sign_rsa(void *rsa, tlscost_call *call)
{
    call->output_size = modulus_bytes(call);
    return mbedtls_rsa_rsassa_pkcs1_v15_sign(rsa, TO_DECRYPT_OR_SIGN MBEDTLS_MD_SHA256,
                                             (unsigned)call->input.size, call->input.bytes,
                                             call->output);
}

static int verify_signature(void *rsa, tlscost_data digest, const unsigned char *signature)
{
    return mbedtls_rsa_rsassa_pkcs1_v15_verify(rsa, TO_VERIFY MBEDTLS_MD_SHA256,
                                               (unsigned)digest.size, digest.bytes, signature);
}

static int verify_rsa(void *rsa, tlscost_call *call)
{
    return verify_signature(rsa, call->message, call->input.bytes);
}

static int sign_and_verify(void *rsa, tlscost_call *call)
{
    const int result = sign_rsa(rsa, call);
    return result != 0 ? result : verify_signature(rsa, call->input, call->output);
}

#define STATE .state_bytes = sizeof(mbedtls_rsa_context)
#define RSA(bits)                                                                                  \
    TLSCOST_OPERATION(rsa##bits##_setkey, start_rsa, set_private_key, release_rsa, STATE,          \
                      .confirm = sign_and_verify);                                                 \
    TLSCOST_OPERATION(rsa##bits##_encrypt, prepare_public, encrypt_rsa, release_rsa, STATE);       \
    TLSCOST_OPERATION(rsa##bits##_decrypt, prepare_private, decrypt_rsa, release_rsa, STATE,       \
                      .undoes = "rsa" #bits "_encrypt");                                           \
    TLSCOST_OPERATION(rsa##bits##_sign, prepare_private, sign_rsa, release_rsa, STATE);            \
    TLSCOST_OPERATION(rsa##bits##_verify, prepare_public, verify_rsa, release_rsa, STATE,          \
                      .undoes = "rsa" #bits "_sign")

#if MBEDTLS_MPI_MAX_SIZE >= 128
RSA(1024);
#endif
#if MBEDTLS_MPI_MAX_SIZE >= 256
RSA(2048);
#endif
#if MBEDTLS_MPI_MAX_SIZE >= 512
RSA(4096);
#endif
#if MBEDTLS_MPI_MAX_SIZE >= 1024
RSA(8192);
#endif
#endif
