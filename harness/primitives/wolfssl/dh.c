/* Diffie-Hellman with the short exponent that wolfSSL chooses: 232 bits for a prime of 2,048.
 * The host sends the group as the key: P and G, of equal length. */
#include "modulus.h"

#if !defined(NO_DH)
#include <wolfssl/wolfcrypt/dh.h>

#define MOST_EXPONENT_BYTES 64

typedef struct {
    DhKey group;
    unsigned char exponent[MOST_EXPONENT_BYTES];
    word32 exponent_bytes;
} side;

static word32 prime_bytes(const tlscost_call *call)
{
    return (word32)call->key.size / 2;
}

/* As trusted, or wolfCrypt would first test that the prime is one. */
static int prepare_group(void *state, tlscost_call *call)
{
    DhKey *group = &((side *)state)->group;
    const word32 size = prime_bytes(call);
    int result = wc_InitDhKey(group);
    return THEN(result, wc_DhSetCheckKey(group, call->key.bytes, size, call->key.bytes + size, size,
                                         NULL, 0, 1, call->generator));
}

static void release_dh(void *state)
{
    (void)wc_FreeDhKey(&((side *)state)->group);
}

static int make_public(void *state, tlscost_call *call)
{
    side *self = state;
    word32 size = prime_bytes(call);
    self->exponent_bytes = sizeof self->exponent;
    const int result = wc_DhGenerateKeyPair(&self->group, call->generator, self->exponent,
                                            &self->exponent_bytes, call->output, &size);
    call->output_size = size;
    return result;
}

/* The other side's exponent is tiny, which spares the checks and changes no cost on this side. */
static const unsigned char OTHERS_EXPONENT[] = {0x5E, 0xC1, 0x2E, 0x75};

/* Before a secret, the output has room for it, and then both sides' public numbers. */
enum { SECRET, OWN_PUBLIC, OTHERS_PUBLIC, OTHERS_SECRET };

static unsigned char *place_of(const tlscost_call *call, size_t number)
{
    return call->output + number * prime_bytes(call);
}

/* The power has the prime's length. */
static int raise_to(side *self, const tlscost_call *call, const unsigned char *base,
                    tlscost_data exponent, size_t place)
{
    word32 size = prime_bytes(call);
    unsigned char *power = place_of(call, place);
    const int result = wc_DhAgree(&self->group, power, &size, SPAN(exponent), base, size);
    memmove(power + prime_bytes(call) - size, power, size);
    memset(power, 0, prime_bytes(call) - size);
    return result;
}

/* After `make_public`. */
static int meet_other(void *self, tlscost_call *call)
{
    const tlscost_data exponent = {OTHERS_EXPONENT, sizeof OTHERS_EXPONENT};
    memcpy(place_of(call, OTHERS_PUBLIC) - call->output_size, call->output, call->output_size);
    return raise_to(self, call, call->key.bytes + prime_bytes(call), exponent, OTHERS_PUBLIC);
}

static int make_secret(void *state, tlscost_call *call)
{
    side *self = state;
    const tlscost_data exponent = {self->exponent, self->exponent_bytes};
    call->output_size = prime_bytes(call);
    return raise_to(self, call, place_of(call, OTHERS_PUBLIC), exponent, SECRET);
}

static int confirm_secret(void *self, tlscost_call *call)
{
    const tlscost_data exponent = {OTHERS_EXPONENT, sizeof OTHERS_EXPONENT};
    int result = raise_to(self, call, place_of(call, OWN_PUBLIC), exponent, OTHERS_SECRET);
    const int order = memcmp(call->output, place_of(call, OTHERS_SECRET), prime_bytes(call));
    return THEN(result, order == 0 ? 0 : MISMATCH);
}

IN_TURN(prepare_public, prepare_group, make_public)
IN_TURN(prepare_secret, prepare_public, meet_other)
IN_TURN(agree, meet_other, make_secret)
IN_TURN(confirm_public, agree, confirm_secret)

#define STATE .state_bytes = sizeof(side)
#define DH(bits)                                                                                   \
    TLSCOST_OPERATION(dh##bits##_keygen, prepare_group, make_public, release_dh, STATE,            \
                      .confirm = confirm_public);                                                  \
    TLSCOST_OPERATION(dh##bits##_secret, prepare_secret, make_secret, release_dh, STATE,           \
                      .confirm = confirm_secret)

#if HAS_MODULUS(1024) && DH_MIN_SIZE <= 1024
DH(1024);
#endif
#if HAS_MODULUS(2048)
DH(2048);
#endif
#if HAS_MODULUS(4096)
DH(4096);
#endif
#if HAS_MODULUS(8192)
DH(8192);
#endif
#endif
