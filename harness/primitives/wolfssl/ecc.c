/* ECDSA with the signature in DER, as TLS has it, and ECDH. A key is a scalar, and then an
 * uncompressed point: for a secret, the other side's. */
#include "steps.h"

#if defined(HAVE_ECC)
#include <wolfssl/wolfcrypt/ecc.h>

typedef struct {
    int id;
    word32 bytes;
} curve;

typedef struct {
    ecc_key own;
    ecc_key others;
} both_keys;

static inline word32 point_bytes(curve on)
{
    return 1 + 2 * on.bytes;
}

static inline int start_key(ecc_key *key, tlscost_call *call)
{
    int result = wc_ecc_init(key);
    return THEN(result, wc_ecc_set_rng(key, call->generator));
}

static inline void release_key(void *key)
{
    (void)wc_ecc_free(key);
}

static inline int read_nothing(ecc_key *key, tlscost_call *call, curve on)
{
    (void)on;
    return start_key(key, call);
}

static inline int read_scalar(ecc_key *key, tlscost_call *call, curve on)
{
    int result = start_key(key, call);
    return THEN(result,
                wc_ecc_import_private_key_ex(call->key.bytes, on.bytes, NULL, 0, key, on.id));
}

static inline int read_point(ecc_key *key, tlscost_call *call, curve on)
{
    int result = start_key(key, call);
    return THEN(result,
                wc_ecc_import_x963_ex(call->key.bytes + on.bytes, point_bytes(on), key, on.id));
}

static inline int generate(ecc_key *key, tlscost_call *call, curve on)
{
    return wc_ecc_make_key_ex(call->generator, (int)on.bytes, key, on.id);
}

static inline int start_and_generate(ecc_key *key, tlscost_call *call, curve on)
{
    int result = start_key(key, call);
    return THEN(result, generate(key, call, on));
}

static inline int append_scalar(ecc_key *key, tlscost_call *call, curve on)
{
    return wc_ecc_export_private_only(key, appended(call, on.bytes), &on.bytes);
}

static inline int append_point(ecc_key *key, tlscost_call *call, curve on)
{
    word32 size = point_bytes(on);
    return wc_ecc_export_x963(key, appended(call, size), &size);
}

/* Defines the step `verb_name`, which calls `verb` with that curve. */
#define ON_CURVE(verb, name)                                                                       \
    static int verb##_##name(void *state, tlscost_call *call)                                      \
    {                                                                                              \
        return verb(state, call, (curve){CURVE_##name});                                           \
    }

#if defined(HAVE_ECC_SIGN) && defined(HAVE_ECC_VERIFY)
static inline int make_signing_key(ecc_key *key, tlscost_call *call, curve on)
{
    int result = start_and_generate(key, call, on);
    THEN(result, append_scalar(key, call, on));
    THEN(result, append_point(key, call, on));
    release_key(key);
    return result;
}

/* The message stands for a digest of SHA-256. */
static inline int sign(void *key, tlscost_call *call)
{
    word32 size = ECC_MAX_SIG_SIZE;
    const int result =
        wc_ecc_sign_hash(SPAN(call->input), call->output, &size, call->generator, key);
    call->output_size = size;
    return result;
}

static inline int verify(void *key, tlscost_call *call)
{
    int is_valid = 0;
    int result = wc_ecc_verify_hash(SPAN(call->input), SPAN(call->message), &is_valid, key);
    return THEN(result, is_valid ? 0 : MISMATCH);
}

#define ECDSA(name)                                                                                \
    ON_CURVE(make_signing_key, name)                                                               \
    ON_CURVE(read_scalar, name)                                                                    \
    ON_CURVE(read_point, name)                                                                     \
    TLSCOST_OPERATION(ecdsa_##name##_sign, read_scalar_##name, sign, release_key,                  \
                      .state_bytes = sizeof(ecc_key), .make_key = make_signing_key_##name);        \
    TLSCOST_OPERATION(ecdsa_##name##_verify, read_point_##name, verify, release_key,               \
                      .state_bytes = sizeof(ecc_key), .undoes = "ecdsa_" #name "_sign")
#else
#define ECDSA(name) struct no_ecdsa_##name
#endif

#if defined(HAVE_ECC_DHE)
static inline int make_public(ecc_key *key, tlscost_call *call, curve on)
{
    int result = generate(key, call, on);
    call->output_size = 0;
    return THEN(result, append_point(key, call, on));
}

static inline int append_secret(ecc_key *own, ecc_key *others, tlscost_call *call, curve on)
{
    return wc_ecc_shared_secret(own, others, appended(call, on.bytes), &on.bytes);
}

static inline int confirm_public(ecc_key *own, tlscost_call *call, curve on)
{
    ecc_key others;
    int result = start_and_generate(&others, call, on);
    call->output_size = 0;
    THEN(result, append_secret(own, &others, call, on));
    THEN(result, append_secret(&others, own, call, on));
    release_key(&others);
    return THEN(result,
                memcmp(call->output, call->output + on.bytes, on.bytes) == 0 ? 0 : MISMATCH);
}

static inline void release_both(void *keys)
{
    release_key(&((both_keys *)keys)->own);
    release_key(&((both_keys *)keys)->others);
}

/* The key ends in the secret, as the other side found it. */
static inline int make_agreeing_key(both_keys *keys, tlscost_call *call, curve on)
{
    int result = start_and_generate(&keys->own, call, on);
    THEN(result, start_and_generate(&keys->others, call, on));
    THEN(result, append_scalar(&keys->own, call, on));
    THEN(result, append_point(&keys->others, call, on));
    THEN(result, append_secret(&keys->others, &keys->own, call, on));
    release_both(keys);
    return result;
}

static inline int read_both(both_keys *keys, tlscost_call *call, curve on)
{
    int result = read_scalar(&keys->own, call, on);
    return THEN(result, read_point(&keys->others, call, on));
}

static inline int make_secret(both_keys *keys, tlscost_call *call, curve on)
{
    call->output_size = 0;
    return append_secret(&keys->own, &keys->others, call, on);
}

static inline int confirm_secret(void *keys, tlscost_call *call)
{
    const unsigned char *theirs = call->key.bytes + call->key.size - call->output_size;
    (void)keys;
    return memcmp(call->output, theirs, call->output_size) == 0 ? 0 : MISMATCH;
}

#define ECDH(name, ...)                                                                            \
    ON_CURVE(read_nothing, name)                                                                   \
    ON_CURVE(make_public, name)                                                                    \
    ON_CURVE(confirm_public, name)                                                                 \
    ON_CURVE(read_both, name)                                                                      \
    ON_CURVE(make_secret, name)                                                                    \
    TLSCOST_OPERATION(ecdh_##name##_keygen, read_nothing_##name, make_public_##name, release_key,  \
                      .state_bytes = sizeof(ecc_key), .confirm = confirm_public_##name);           \
    TLSCOST_OPERATION(ecdh_##name##_secret, read_both_##name, make_secret_##name, release_both,    \
                      .state_bytes = sizeof(both_keys), __VA_ARGS__)
#define ECDH_WITHOUT_VECTOR(name)                                                                  \
    ON_CURVE(make_agreeing_key, name)                                                              \
    ECDH(name, .make_key = make_agreeing_key_##name, .confirm = confirm_secret)
#else
#define ECDH(name, ...) struct no_ecdh_##name
#define ECDH_WITHOUT_VECTOR(name) struct no_ecdh_##name
#endif

/* WOLFSSL_SP_MATH has only the curves with code of their own. */
#if defined(WOLFSSL_SP_MATH) && !defined(WOLFSSL_SP_MATH_ALL)
#define HAS_ANY_CURVE 0
#else
#define HAS_ANY_CURVE 1
#endif

#if HAS_ANY_CURVE && defined(HAVE_ECC_KOBLITZ) && ECC_MIN_KEY_SZ <= 192 &&                         \
    (defined(HAVE_ECC192) || defined(HAVE_ALL_CURVES))
#define CURVE_p192k1 ECC_SECP192K1, 24
ECDSA(p192k1);
ECDH_WITHOUT_VECTOR(p192k1);
#endif
#if (!defined(NO_ECC256) || defined(HAVE_ALL_CURVES)) &&                                           \
    (HAS_ANY_CURVE || !defined(WOLFSSL_SP_NO_256))
#define CURVE_p256 ECC_SECP256R1, 32
ECDSA(p256);
ECDH(p256, .known = {KNOWN_ECDH_P256});
#endif
#if (defined(HAVE_ECC384) || defined(HAVE_ALL_CURVES)) && (HAS_ANY_CURVE || defined(WOLFSSL_SP_384))
#define CURVE_p384 ECC_SECP384R1, 48
ECDSA(p384);
ECDH_WITHOUT_VECTOR(p384);
#endif
#if (defined(HAVE_ECC521) || defined(HAVE_ALL_CURVES)) && (HAS_ANY_CURVE || defined(WOLFSSL_SP_521))
#define CURVE_p521 ECC_SECP521R1, 66
ECDSA(p521);
ECDH_WITHOUT_VECTOR(p521);
#endif
#endif
