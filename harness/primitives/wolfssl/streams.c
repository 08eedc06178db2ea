/* The stream ciphers: ChaCha20-Poly1305 and RC4. */
#include "steps.h"

#define start_nothing NULL
#define release_nothing NULL

#if defined(HAVE_CHACHA) && defined(HAVE_POLY1305)
#include <wolfssl/wolfcrypt/chacha.h>
#include <wolfssl/wolfcrypt/poly1305.h>

/* As wolfSSL's record layer has it. wolfCrypt's one call would set the key for each message. */
typedef struct {
    ChaCha cipher;
    Poly1305 mac;
} chachapoly;

static int set_chachapoly_key(void *state, tlscost_call *call)
{
    return wc_Chacha_SetKey(&((chachapoly *)state)->cipher, SPAN(call->key));
}

#define prepare_chachapoly set_chachapoly_key

static int start_message(chachapoly *self, const tlscost_call *call)
{
    unsigned char key[32] = {0};
    int result = wc_Chacha_SetIV(&self->cipher, call->nonce.bytes, 0);
    THEN(result, wc_Chacha_Process(&self->cipher, key, key, sizeof key));
    THEN(result, wc_Poly1305SetKey(&self->mac, key, sizeof key));
    return THEN(result, wc_Chacha_SetIV(&self->cipher, call->nonce.bytes, 1));
}

static int encrypt_chachapoly(void *state, tlscost_call *call)
{
    chachapoly *self = state;
    const word32 size = (word32)call->input.size;
    int result = start_message(self, call);
    call->output_size = size + FULL_TAG_BYTES;
    THEN(result, wc_Chacha_Process(&self->cipher, call->output, SPAN(call->input)));
    return THEN(result, wc_Poly1305_MAC(&self->mac, SPAN(call->associated), call->output, size,
                                        call->output + size, FULL_TAG_BYTES));
}

static int decrypt_chachapoly(void *state, tlscost_call *call)
{
    chachapoly *self = state;
    unsigned char tag[FULL_TAG_BYTES] = {0};
    const word32 size = (word32)call->input.size - FULL_TAG_BYTES;
    int result = start_message(self, call);
    call->output_size = size;
    THEN(result, wc_Poly1305_MAC(&self->mac, SPAN(call->associated), call->input.bytes, size, tag,
                                 sizeof tag));
    THEN(result, compare_tags(tag, call->input.bytes + size));
    return THEN(result, wc_Chacha_Process(&self->cipher, call->output, call->input.bytes, size));
}

SHARED_KEY_CIPHER(chacha20_poly1305, chachapoly, nothing, chachapoly, KNOWN_CHACHA20_POLY1305);
#endif

#if !defined(NO_RC4)
#include <wolfssl/wolfcrypt/arc4.h>

static int set_arc4_key(void *arc4, tlscost_call *call)
{
    return wc_Arc4SetKey(arc4, SPAN(call->key));
}

static int encrypt_arc4(void *arc4, tlscost_call *call)
{
    call->output_size = call->input.size;
    return wc_Arc4Process(arc4, call->output, SPAN(call->input));
}

#define prepare_arc4 set_arc4_key
#define decrypt_arc4 encrypt_arc4

SHARED_KEY_CIPHER(rc4, arc4, nothing, Arc4, KNOWN_RC4);
#endif
