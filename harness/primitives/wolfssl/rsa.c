/* RSA with PKCS #1 v1.5, as TLS 1.2 uses it. The host sends the key: N and D, each of the
 * modulus's length, P and Q of half that, and four bytes of E. */
#include "modulus.h"

#if !defined(NO_RSA) && !defined(WOLFSSL_RSA_PUBLIC_ONLY) && !defined(WOLFSSL_RSA_VERIFY_ONLY)
#include <wolfssl/wolfcrypt/asn.h>
#include <wolfssl/wolfcrypt/error-crypt.h>
#include <wolfssl/wolfcrypt/rsa.h>

#define EXPONENT_BYTES 4
/* A digest of SHA-256, with its name in DER. */
#define MOST_ENCODED_BYTES 64

static int start_rsa(void *rsa, tlscost_call *call)
{
    int result = wc_InitRsaKey(rsa, NULL);
    return THEN(result, call->key.size > EXPONENT_BYTES ? 0 : BAD_FUNC_ARG);
}

static void release_rsa(void *rsa)
{
    (void)wc_FreeRsaKey(rsa);
}

static word32 modulus_bytes(const tlscost_call *call)
{
    return (word32)(call->key.size - EXPONENT_BYTES) / 3;
}

static int set_public_key(void *rsa, tlscost_call *call)
{
    const word32 size = modulus_bytes(call);
    const unsigned char *exponent = call->key.bytes + call->key.size - EXPONENT_BYTES;
    return wc_RsaPublicKeyDecodeRaw(call->key.bytes, size, exponent, EXPONENT_BYTES, rsa);
}

/* It derives all three numbers of the Chinese remainder theorem, as mbedTLS's set-up does. */
static int set_private_key(void *state, tlscost_call *call)
{
    static const unsigned char UNKNOWN = 1;
    RsaKey *rsa = state;
    const word32 size = modulus_bytes(call);
    const unsigned char *modulus = call->key.bytes;
    const unsigned char *secret = modulus + size;
    const unsigned char *primes = secret + size;
    int result = wc_RsaPrivateKeyDecodeRaw(modulus, size, primes + size, EXPONENT_BYTES, secret,
                                           size, &UNKNOWN, 1, primes, size / 2, primes + size / 2,
                                           size / 2, NULL, 0, NULL, 0, rsa);
#if !defined(RSA_LOW_MEM)
    THEN(result, mp_invmod(&rsa->q, &rsa->p, &rsa->u));
#endif
#if defined(WC_RSA_BLINDING)
    THEN(result, wc_RsaSetRNG(rsa, call->generator));
#endif
    return result;
}

IN_TURN(prepare_public, start_rsa, set_public_key)
IN_TURN(prepare_private, start_rsa, set_private_key)

/* These functions return a count of bytes, or an error. */
static int gave(tlscost_call *call, int count)
{
    call->output_size = count < 0 ? 0 : (size_t)count;
    return count < 0 ? count : 0;
}

static int encrypt_rsa(void *rsa, tlscost_call *call)
{
    return gave(call, wc_RsaPublicEncrypt(SPAN(call->input), call->output, modulus_bytes(call), rsa,
                                          call->generator));
}

static int decrypt_rsa(void *rsa, tlscost_call *call)
{
    return gave(call,
                wc_RsaPrivateDecrypt(SPAN(call->input), call->output, modulus_bytes(call), rsa));
}

/* The message stands for a digest of SHA-256. */
static int sign_rsa(void *rsa, tlscost_call *call)
{
    unsigned char encoded[MOST_ENCODED_BYTES];
    const word32 size = wc_EncodeSignature(encoded, SPAN(call->input), SHA256h);
    return gave(call, wc_RsaSSL_Sign(encoded, size, call->output, modulus_bytes(call), rsa,
                                     call->generator));
}

static int verify_signature(void *rsa, tlscost_data digest, tlscost_data signature)
{
    unsigned char expected[MOST_ENCODED_BYTES];
    unsigned char found[MOST_ENCODED_BYTES];
    const word32 size = wc_EncodeSignature(expected, SPAN(digest), SHA256h);
    const int count = wc_RsaSSL_Verify(SPAN(signature), found, sizeof found, rsa);
    if (count < 0) {
        return count;
    }
    return (word32)count == size && memcmp(found, expected, size) == 0 ? 0 : MISMATCH;
}

static int verify_rsa(void *rsa, tlscost_call *call)
{
    return verify_signature(rsa, call->message, call->input);
}

static int sign_and_verify(void *rsa, tlscost_call *call)
{
    int result = sign_rsa(rsa, call);
    return THEN(result, verify_signature(rsa, call->input,
                                         (tlscost_data){call->output, call->output_size}));
}

#define STATE .state_bytes = sizeof(RsaKey)
#define RSA(bits)                                                                                  \
    TLSCOST_OPERATION(rsa##bits##_setkey, start_rsa, set_private_key, release_rsa, STATE,          \
                      .confirm = sign_and_verify);                                                 \
    TLSCOST_OPERATION(rsa##bits##_encrypt, prepare_public, encrypt_rsa, release_rsa, STATE);       \
    TLSCOST_OPERATION(rsa##bits##_decrypt, prepare_private, decrypt_rsa, release_rsa, STATE,       \
                      .undoes = "rsa" #bits "_encrypt");                                           \
    TLSCOST_OPERATION(rsa##bits##_sign, prepare_private, sign_rsa, release_rsa, STATE);            \
    TLSCOST_OPERATION(rsa##bits##_verify, prepare_public, verify_rsa, release_rsa, STATE,          \
                      .undoes = "rsa" #bits "_sign")

#if HAS_MODULUS(1024) && RSA_MIN_SIZE <= 1024
RSA(1024);
#endif
#if HAS_MODULUS(2048)
RSA(2048);
#endif
#if HAS_MODULUS(4096)
RSA(4096);
#endif
#if HAS_MODULUS(8192)
RSA(8192);
#endif
#endif
