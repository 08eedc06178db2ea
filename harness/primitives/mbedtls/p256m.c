/* p256-m, called directly and not as a driver of PSA. A key is a scalar and a point's coordinates.
 * The build defines TLSCOST_HAS_P256M where the tree has it. */
#include "curves.h"

#if defined(TLSCOST_HAS_P256M)
#include "p256m_names.h"

#include <p256-m.h>

#define SCALAR_BYTES 32
#define POINT_BYTES 64

/* p256-m's source of randomness takes no context. */
static const tlscost_call *drawing;

int tlscost_p256m_random(unsigned char *output, size_t size)
{
    return drawing->random(drawing->generator, output, size);
}

static int make_key(void *state, tlscost_call *call)
{
    (void)state;
    drawing = call;
    call->output_size = SCALAR_BYTES + POINT_BYTES;
    return p256_gen_keypair(call->output, call->output + SCALAR_BYTES);
}

static int confirm_key(void *state, tlscost_call *call)
{
    uint8_t other[SCALAR_BYTES + POINT_BYTES];
    uint8_t ours[SCALAR_BYTES];
    uint8_t theirs[SCALAR_BYTES];
    (void)state;
    int result = p256_gen_keypair(other, other + SCALAR_BYTES);
    result =
        result != 0 ? result : p256_ecdh_shared_secret(ours, call->output, other + SCALAR_BYTES);
    result =
        result != 0 ? result : p256_ecdh_shared_secret(theirs, other, call->output + SCALAR_BYTES);
    return result == 0 && memcmp(ours, theirs, sizeof ours) != 0 ? MISMATCH : result;
}

static int make_secret(void *state, tlscost_call *call)
{
    (void)state;
    call->output_size = SCALAR_BYTES;
    return p256_ecdh_shared_secret(call->output, call->key.bytes, call->key.bytes + SCALAR_BYTES);
}

static int sign(void *state, tlscost_call *call)
{
    (void)state;
    drawing = call;
    call->output_size = 2 * (size_t)SCALAR_BYTES;
    return p256_ecdsa_sign(call->output, call->key.bytes, call->input.bytes, call->input.size);
}

static int verify(void *state, tlscost_call *call)
{
    (void)state;
    return p256_ecdsa_verify(call->input.bytes, call->key.bytes + SCALAR_BYTES, call->message.bytes,
                             call->message.size);
}

TLSCOST_OPERATION(p256m_keygen, NULL, make_key, NULL, .confirm = confirm_key);
TLSCOST_OPERATION(p256m_ecdh, NULL, make_secret, NULL,
                  .known = {P256_SCALAR P256_POINT, .output = P256_SECRET});
TLSCOST_OPERATION(p256m_sign, NULL, sign, NULL, .make_key = make_key);
TLSCOST_OPERATION(p256m_verify, NULL, verify, NULL, .undoes = "p256m_sign");
#endif
