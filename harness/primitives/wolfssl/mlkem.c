/* ML-KEM, of FIPS 203. The three seeds are its d, z and m. */
#include "lattices.h"

#if defined(WOLFSSL_HAVE_MLKEM) && !defined(WOLFSSL_NO_ML_KEM) &&                                  \
    !defined(WOLFSSL_MLKEM_NO_MAKE_KEY) && !defined(WOLFSSL_MLKEM_NO_ENCAPSULATE)
#include <wolfssl/wolfcrypt/wc_mlkem.h>

static void release_kem(void *kem)
{
    (void)wc_MlKemKey_Free(kem);
}

static int append_public_key(void *kem, tlscost_call *call)
{
    word32 size = 0;
    int result = wc_MlKemKey_PublicKeySize(kem, &size);
    return THEN(result, wc_MlKemKey_EncodePublicKey(kem, appended(call, size), size));
}

static int append_private_key(void *kem, tlscost_call *call)
{
    word32 size = 0;
    int result = wc_MlKemKey_PrivateKeySize(kem, &size);
    return THEN(result, wc_MlKemKey_EncodePrivateKey(kem, appended(call, size), size));
}

/* The output is the key to send. The private one stays in the context, as in a handshake. */
static int generate(void *kem, tlscost_call *call)
{
    int result = wc_MlKemKey_MakeKeyWithRandom(kem, call->nonce.bytes, 2 * SEED_BYTES);
    call->output_size = 0;
    return THEN(result, append_public_key(kem, call));
}

IN_TURN(confirm_keys, append_private_key, digest_output)

static int append_ciphertext(void *kem, tlscost_call *call, size_t shown_of_secret)
{
    word32 size = 0;
    int result = wc_MlKemKey_CipherTextSize(kem, &size);
    unsigned char *ciphertext = appended(call, size);
    return THEN(result,
                wc_MlKemKey_EncapsulateWithRandom(kem, ciphertext, appended(call, shown_of_secret),
                                                  call->nonce.bytes + 2 * SEED_BYTES, SEED_BYTES));
}

static int read_public_key(void *kem, tlscost_call *call)
{
    return wc_MlKemKey_DecodePublicKey(kem, SPAN(call->key));
}

/* The output is the ciphertext, and then the secret. */
static int encapsulate(void *kem, tlscost_call *call)
{
    call->output_size = 0;
    return append_ciphertext(kem, call, WC_ML_KEM_SS_SZ);
}

#if !defined(WOLFSSL_MLKEM_NO_DECAPSULATE)
/* To decapsulate, the key is the private one, and then a ciphertext. */
static int write_private_key(void *kem, tlscost_call *call)
{
    int result = generate(kem, call);
    call->output_size = 0;
    THEN(result, append_private_key(kem, call));
    return THEN(result, append_ciphertext(kem, call, 0));
}

static tlscost_data ciphertext_of(void *kem, const tlscost_call *call)
{
    word32 size = 0;
    (void)wc_MlKemKey_CipherTextSize(kem, &size); /* a size of 0 is refused later */
    return (tlscost_data){call->key.bytes + call->key.size - size, size};
}

static int read_private_key(void *kem, tlscost_call *call)
{
    const size_t size = call->key.size - ciphertext_of(kem, call).size;
    return wc_MlKemKey_DecodePrivateKey(kem, call->key.bytes, (word32)size);
}

static int decapsulate(void *kem, tlscost_call *call)
{
    const tlscost_data ciphertext = ciphertext_of(kem, call);
    call->output_size = WC_ML_KEM_SS_SZ;
    return wc_MlKemKey_Decapsulate(kem, call->output, SPAN(ciphertext));
}

/* Adds the false secret of a damaged ciphertext: code that spares that check would seem cheap. */
static int confirm_secret(void *kem, tlscost_call *call)
{
    const tlscost_data ciphertext = ciphertext_of(kem, call);
    int result = wc_MlKemKey_Decapsulate(kem, appended(call, WC_ML_KEM_SS_SZ),
                                         damaged(call, ciphertext), (word32)ciphertext.size);
    return THEN(result, digest_output(kem, call));
}

#define DECAPSULATION(size, secrets)                                                               \
    IN_TURN(prepare_private_##size, start_##size, read_private_key)                                \
    KEY_MAKER(make_private_##size, start_##size, write_private_key, release_kem)                   \
    TLSCOST_OPERATION(mlkem##size##_decaps, prepare_private_##size, decapsulate, release_kem,      \
                      STATE, .make_key = make_private_##size, .confirm = confirm_secret,           \
                      .known = {.nonce = SEEDS, .output = (secrets)})
#else
#define DECAPSULATION(size, secrets) struct no_decapsulation_##size
#endif

#define STATE .state_bytes = sizeof(MlKemKey)
/* The digests are of both keys; of the ciphertext and its secret; and of the two secrets. */
#define ML_KEM(size, keys, encapsulation, secrets)                                                 \
    static int start_##size(void *kem, tlscost_call *call)                                         \
    {                                                                                              \
        (void)call;                                                                                \
        return wc_MlKemKey_Init(kem, WC_ML_KEM_##size, NULL, INVALID_DEVID);                       \
    }                                                                                              \
    IN_TURN(prepare_public_##size, start_##size, read_public_key)                                  \
    KEY_MAKER(make_public_##size, start_##size, generate, release_kem)                             \
    TLSCOST_OPERATION(mlkem##size##_keygen, start_##size, generate, release_kem, STATE,            \
                      .confirm = confirm_keys, .known = {.nonce = SEEDS, .output = (keys)});       \
    TLSCOST_OPERATION(mlkem##size##_encaps, prepare_public_##size, encapsulate, release_kem,       \
                      STATE, .make_key = make_public_##size, .confirm = digest_output,             \
                      .known = {.nonce = SEEDS, .output = (encapsulation)});                       \
    DECAPSULATION(size, secrets)

#if defined(WOLFSSL_WC_ML_KEM_512)
ML_KEM(512, "455df78478ae83c0037b34cf848965804ba5d94ca631adcebf1aa535e1541693",
       "44a6bd5f403fbddb4aef7c312df2133fa06f3bbe3375565a75041f5389ad61e8",
       "3ee8fd3b6d87da73dbd74ff7f34285e667c3f6ab22ee3b2609bfbc4b8090934c");
#endif
#if defined(WOLFSSL_WC_ML_KEM_768)
ML_KEM(768, "1e87ab6b57eba5b82c6ea17c19d7bff3f4a03239fd16a554b04eb9f309b60a56",
       "239f8005ce309435701aa749da7dc9891dcbc6abe415876d6cd07d9d1a325ec7",
       "0fa476db46067bbfc9445881ac7795b4e36317f4140c7043f50762e21cff0eb8");
#endif
#if defined(WOLFSSL_WC_ML_KEM_1024)
ML_KEM(1024, "4a912c6a35e14ea594a129d4b6fbb260b750ca395444a9c72738b730eb47eb36",
       "7150b0e5067403eccad79fccd4f2ad4d6878eb539ebdfdb4f018b9070c360e49",
       "3add822c73a3c83907bbd187b0f0e90c3857b8d953de95e7b36d7a70cb1e1b40");
#endif
#endif
