/* ECDSA with the signature in DER, as TLS has it, and deterministic if the build is. */
#include "curves.h"

#if defined(MBEDTLS_ECDSA_C)
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/ecdsa.h>
#else
#include <mbedtls/ecdsa.h>
#endif

static int make_key(mbedtls_ecp_keypair *pair, tlscost_call *call)
{
    int result = generate(pair, call);
    result = result != 0 ? result : append_number(call, &pair->d, scalar_bytes(&pair->grp));
    result = result != 0 ? result : append_point(call, pair);
    release_curve(pair);
    return result;
}

/* The message stands for a digest of SHA-256. */
static int sign(void *pair, tlscost_call *call)
{
    return mbedtls_ecdsa_write_signature(pair, MBEDTLS_MD_SHA256, call->input.bytes,
                                         call->input.size, call->output,
#if MBEDTLS_VERSION_MAJOR >= 3
                                         MBEDTLS_ECDSA_MAX_LEN,
#endif
                                         &call->output_size, call->random, call->generator);
}

static int verify(void *pair, tlscost_call *call)
{
    return mbedtls_ecdsa_read_signature(pair, call->message.bytes, call->message.size,
                                        call->input.bytes, call->input.size);
}

#define ECDSA(name, id)                                                                            \
    ON_CURVE(make_key, name, id)                                                                   \
    ON_CURVE(read_scalar, name, id)                                                                \
    ON_CURVE(read_point, name, id)                                                                 \
    TLSCOST_OPERATION(ecdsa_##name##_sign, read_scalar_##name, sign, release_curve, CURVE_STATE,   \
                      .make_key = make_key_##name);                                                \
    TLSCOST_OPERATION(ecdsa_##name##_verify, read_point_##name, verify, release_curve,             \
                      CURVE_STATE, .undoes = "ecdsa_" #name "_sign")

#if defined(MBEDTLS_ECP_DP_SECP192K1_ENABLED)
ECDSA(p192k1, MBEDTLS_ECP_DP_SECP192K1);
#endif
#if defined(MBEDTLS_ECP_DP_SECP256R1_ENABLED)
ECDSA(p256, MBEDTLS_ECP_DP_SECP256R1);
#endif
#if defined(MBEDTLS_ECP_DP_SECP384R1_ENABLED)
ECDSA(p384, MBEDTLS_ECP_DP_SECP384R1);
#endif
#if defined(MBEDTLS_ECP_DP_SECP521R1_ENABLED)
ECDSA(p521, MBEDTLS_ECP_DP_SECP521R1);
#endif
#endif
