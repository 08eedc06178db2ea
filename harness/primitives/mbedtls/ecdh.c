/* ECDH and X25519. For the secret, the key is this side's scalar and the other side's point. */
#include "curves.h"

#if defined(MBEDTLS_ECDH_C) || (MBEDTLS_VERSION_MAJOR >= 4 && defined(MBEDTLS_PSA_BUILTIN_ALG_ECDH))
#if MBEDTLS_VERSION_MAJOR < 4
#include <mbedtls/ecdh.h>
#elif defined(MBEDTLS_ECDH_C)
#include <mbedtls/private/ecdh.h>
#else
/* 4.1 has no such module, and its PSA multiplies the point itself. */
#define mbedtls_ecdh_gen_public mbedtls_ecp_gen_keypair
#define mbedtls_ecdh_compute_shared multiply

static int multiply(mbedtls_ecp_group *group, mbedtls_mpi *secret, const mbedtls_ecp_point *others,
                    const mbedtls_mpi *scalar, int (*random)(void *, unsigned char *, size_t),
                    void *generator)
{
    mbedtls_ecp_point product;
    mbedtls_ecp_point_init(&product);
    int result = mbedtls_ecp_mul(group, &product, scalar, others, random, generator);
    result = result != 0 ? result : mbedtls_mpi_copy(secret, &product.X);
    mbedtls_ecp_point_free(&product);
    return result;
}
#endif

static int make_public(void *state, tlscost_call *call)
{
    mbedtls_ecp_keypair *pair = state;
    const int result =
        mbedtls_ecdh_gen_public(&pair->grp, &pair->d, &pair->Q, call->random, call->generator);
    call->output_size = 0;
    return result != 0 ? result : append_point(call, pair);
}

static int agree(mbedtls_mpi *secret, mbedtls_ecp_keypair *own, const mbedtls_ecp_point *others,
                 tlscost_call *call)
{
    return mbedtls_ecdh_compute_shared(&own->grp, secret, others, &own->d, call->random,
                                       call->generator);
}

/* A second side, and the secret as that one finds it. The caller frees both. */
static int meet_other(mbedtls_ecp_keypair *own, mbedtls_ecp_keypair *other, mbedtls_mpi *theirs,
                      tlscost_call *call)
{
    mbedtls_mpi_init(theirs);
    int result = start_curve(other, own->grp.id);
    result = result != 0 ? result : generate(other, call);
    return result != 0 ? result : agree(theirs, other, &own->Q, call);
}

static int confirm_public(void *pair, tlscost_call *call)
{
    mbedtls_ecp_keypair other;
    mbedtls_mpi ours;
    mbedtls_mpi theirs;
    mbedtls_mpi_init(&ours);
    int result = meet_other(pair, &other, &theirs, call);
    result = result != 0 ? result : agree(&ours, pair, &other.Q, call);
    result = result == 0 && mbedtls_mpi_cmp_mpi(&ours, &theirs) != 0 ? MISMATCH : result;
    mbedtls_mpi_free(&ours);
    mbedtls_mpi_free(&theirs);
    release_curve(&other);
    return result;
}

/* The key ends in the secret, as the other side found it. */
static inline int make_key(mbedtls_ecp_keypair *pair, tlscost_call *call)
{
    mbedtls_ecp_keypair other;
    mbedtls_mpi theirs;
    int result = generate(pair, call);
    if (result == 0) {
        result = meet_other(pair, &other, &theirs, call);
        result = result != 0 ? result : append_number(call, &pair->d, scalar_bytes(&pair->grp));
        result = result != 0 ? result : append_point(call, &other);
        result = result != 0 ? result : append_number(call, &theirs, point_bytes(&pair->grp) / 2);
        mbedtls_mpi_free(&theirs);
        release_curve(&other);
    }
    release_curve(pair);
    return result;
}

static inline int confirm_secret(void *state, tlscost_call *call)
{
    const size_t size = point_bytes(&((mbedtls_ecp_keypair *)state)->grp) / 2;
    const unsigned char *theirs = call->key.bytes + call->key.size - size;
    return call->output_size == size && memcmp(call->output, theirs, size) == 0 ? 0 : MISMATCH;
}

static inline int read_both(mbedtls_ecp_keypair *pair, tlscost_call *call)
{
    const int result = read_scalar(pair, call);
    return result != 0 ? result : read_point(pair, call);
}

static inline int read_nothing(mbedtls_ecp_keypair *pair, tlscost_call *call)
{
    (void)pair, (void)call;
    return 0;
}

static inline int make_secret(void *state, tlscost_call *call)
{
    mbedtls_ecp_keypair *pair = state;
    mbedtls_mpi secret;
    mbedtls_mpi_init(&secret);
    call->output_size = 0;
    int result = agree(&secret, pair, &pair->Q, call);
    result = result != 0 ? result : append_number(call, &secret, point_bytes(&pair->grp) / 2);
    mbedtls_mpi_free(&secret);
    return result;
}

#define KEYGEN(operation, name, id)                                                                \
    ON_CURVE(read_nothing, name, id)                                                               \
    TLSCOST_OPERATION(operation, read_nothing_##name, make_public, release_curve, CURVE_STATE,     \
                      .confirm = confirm_public)
#define ECDH(name, id, ...)                                                                        \
    KEYGEN(ecdh_##name##_keygen, name, id);                                                        \
    ON_CURVE(read_both, name, id)                                                                  \
    TLSCOST_OPERATION(ecdh_##name##_secret, read_both_##name, make_secret, release_curve,          \
                      CURVE_STATE, __VA_ARGS__)
#define ECDH_WITHOUT_VECTOR(name, id)                                                              \
    ON_CURVE(make_key, name, id)                                                                   \
    ECDH(name, id, .make_key = make_key_##name, .confirm = confirm_secret)

#if defined(MBEDTLS_ECP_DP_SECP192K1_ENABLED)
ECDH_WITHOUT_VECTOR(p192k1, MBEDTLS_ECP_DP_SECP192K1);
#endif
#if defined(MBEDTLS_ECP_DP_SECP256R1_ENABLED)
ECDH(p256, MBEDTLS_ECP_DP_SECP256R1, .known = {KNOWN_ECDH_P256});
#endif
#if defined(MBEDTLS_ECP_DP_SECP384R1_ENABLED)
ECDH_WITHOUT_VECTOR(p384, MBEDTLS_ECP_DP_SECP384R1);
#endif
#if defined(MBEDTLS_ECP_DP_SECP521R1_ENABLED)
ECDH_WITHOUT_VECTOR(p521, MBEDTLS_ECP_DP_SECP521R1);
#endif

/* Earlier versions do not read or write this curve's numbers in their byte order. */
#if defined(MBEDTLS_ECP_DP_CURVE25519_ENABLED) && MBEDTLS_VERSION_NUMBER >= 0x021C0000
#define X25519_BYTES 32

static int prepare_x25519(void *state, tlscost_call *call)
{
    mbedtls_ecp_keypair *pair = state;
    const unsigned char *key = call->key.bytes;
    mbedtls_ecp_keypair_init(pair);
    const int result = mbedtls_ecp_read_key(MBEDTLS_ECP_DP_CURVE25519, pair, key, X25519_BYTES);
    return result != 0 ? result
                       : mbedtls_ecp_point_read_binary(&pair->grp, &pair->Q, key + X25519_BYTES,
                                                       X25519_BYTES);
}

static int make_x25519_secret(void *state, tlscost_call *call)
{
    mbedtls_ecp_keypair *pair = state;
    mbedtls_mpi secret;
    mbedtls_mpi_init(&secret);
    call->output_size = X25519_BYTES;
    int result = agree(&secret, pair, &pair->Q, call);
    result =
        result != 0 ? result : mbedtls_mpi_write_binary_le(&secret, call->output, X25519_BYTES);
    mbedtls_mpi_free(&secret);
    return result;
}

KEYGEN(x25519_keygen, x25519, MBEDTLS_ECP_DP_CURVE25519);
TLSCOST_OPERATION(x25519_secret, prepare_x25519, make_x25519_secret, release_curve, CURVE_STATE,
                  .known = {KNOWN_X25519});
#endif
#endif
