/* ML-DSA-44, of FIPS 204: the pure form, with an empty context. The first seed makes the key, and
 * the second is the signature's randomness.
 *
 * Signing tries again until a candidate passes, 4.25 times on average. This message takes four
 * tries, so the figure is near the mean, and does not move with the run's seed. */
#include "lattices.h"

#include <wolfssl/wolfcrypt/wc_mldsa.h>

#if defined(WOLFSSL_HAVE_MLDSA) && !defined(WOLFSSL_NO_ML_DSA_44) &&                               \
    !defined(WOLFSSL_MLDSA_NO_MAKE_KEY) && !defined(WOLFSSL_MLDSA_NO_SIGN) &&                      \
    !defined(WOLFSSL_MLDSA_NO_VERIFY) && !defined(WOLFSSL_MLDSA_VERIFY_ONLY)

#define MESSAGE_BYTE 0x0f
#define MESSAGE "0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f"

static int start_dsa(void *dsa, tlscost_call *call)
{
    int result = wc_MlDsaKey_Init(dsa, NULL, INVALID_DEVID);
    (void)call;
    return THEN(result, wc_MlDsaKey_SetParams(dsa, WC_ML_DSA_44));
}

static void release_dsa(void *dsa)
{
    wc_MlDsaKey_Free(dsa);
}

/* Both keys stay in the context, already encoded. */
static int generate(void *dsa, tlscost_call *call)
{
    return wc_MlDsaKey_MakeKeyFromSeed(dsa, call->nonce.bytes);
}

static int append_public_key(void *dsa, tlscost_call *call)
{
    word32 size = WC_MLDSA_44_PUB_KEY_SIZE;
    return wc_MlDsaKey_ExportPubRaw(dsa, appended(call, size), &size);
}

static int append_private_key(void *dsa, tlscost_call *call)
{
    word32 size = WC_MLDSA_44_KEY_SIZE;
    return wc_MlDsaKey_ExportPrivRaw(dsa, appended(call, size), &size);
}

IN_TURN(append_keys, append_public_key, append_private_key)
IN_TURN(confirm_keys, append_keys, digest_output)

static int append_signature(void *dsa, tlscost_call *call, tlscost_data message)
{
    word32 size = WC_MLDSA_44_SIG_SIZE;
    return wc_MlDsaKey_SignCtxWithSeed(dsa, NULL, 0, appended(call, size), &size, SPAN(message),
                                       call->nonce.bytes + SEED_BYTES);
}

static int read_private_key(void *dsa, tlscost_call *call)
{
    return wc_MlDsaKey_ImportPrivRaw(dsa, SPAN(call->key));
}

static int sign(void *dsa, tlscost_call *call)
{
    call->output_size = 0;
    return append_signature(dsa, call, call->input);
}

IN_TURN(write_private_key, generate, append_private_key)
KEY_MAKER(make_private_key, start_dsa, write_private_key, release_dsa)
IN_TURN(prepare_private, start_dsa, read_private_key)

/* To verify, the key is the public one, and then a signature. `make_key` is given no message. */
static int write_public_key(void *dsa, tlscost_call *call)
{
    unsigned char message[sizeof MESSAGE / 2];
    int result = generate(dsa, call);
    memset(message, MESSAGE_BYTE, sizeof message);
    THEN(result, append_public_key(dsa, call));
    return THEN(result, append_signature(dsa, call, (tlscost_data){message, sizeof message}));
}

static int read_public_key(void *dsa, tlscost_call *call)
{
    return wc_MlDsaKey_ImportPubRaw(dsa, call->key.bytes, WC_MLDSA_44_PUB_KEY_SIZE);
}

static int verify_signature(void *dsa, tlscost_data message, const unsigned char *signature)
{
    int is_valid = 0;
    int result = wc_MlDsaKey_VerifyCtx(dsa, signature, WC_MLDSA_44_SIG_SIZE, NULL, 0, SPAN(message),
                                       &is_valid);
    return THEN(result, is_valid ? 0 : MISMATCH);
}

static int verify(void *dsa, tlscost_call *call)
{
    return verify_signature(dsa, call->input, call->key.bytes + WC_MLDSA_44_PUB_KEY_SIZE);
}

/* It must refuse another message. The digest then shows that it accepted the known signature. */
static int confirm_verifier(void *dsa, tlscost_call *call)
{
    const tlscost_data other = {damaged(call, call->input), call->input.size};
    if (verify_signature(dsa, other, call->key.bytes + WC_MLDSA_44_PUB_KEY_SIZE) == 0) {
        return MISMATCH;
    }
    memcpy(appended(call, call->key.size), call->key.bytes, call->key.size);
    return digest_output(dsa, call);
}

KEY_MAKER(make_public_key, start_dsa, write_public_key, release_dsa)
IN_TURN(prepare_public, start_dsa, read_public_key)

#define STATE .state_bytes = sizeof(wc_MlDsaKey)
#define KNOWN(digest) .known = {.nonce = SEEDS, .input = MESSAGE, .output = (digest)}

TLSCOST_OPERATION(mldsa44_keygen, start_dsa, generate, release_dsa, STATE, .confirm = confirm_keys,
                  KNOWN("c025b87549cc258eba702884b4968ac30e25b3088ae575f21482c93de2b18a92"));
TLSCOST_OPERATION(mldsa44_sign, prepare_private, sign, release_dsa, STATE,
                  .make_key = make_private_key, .confirm = digest_output,
                  KNOWN("37c865f7a9e4bf380048795a5cf2c2e6d1b4dc6780bfebb380517e4944b549ed"));
TLSCOST_OPERATION(mldsa44_verify, prepare_public, verify, release_dsa, STATE,
                  .make_key = make_public_key, .confirm = confirm_verifier,
                  KNOWN("b653f6d2a6efd10ae0e5c9b8ce46326e0a7b52e6ce0c2ca128cb1116c3f4b89c"));
#endif
