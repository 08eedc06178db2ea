#include "steps.h"

#if defined(MBEDTLS_ARC4_C)
#include <mbedtls/arc4.h>

LIFE_OF(arc4)

static int set_arc4_key(void *arc4, tlscost_call *call)
{
    mbedtls_arc4_setup(arc4, call->key.bytes, (unsigned)call->key.size);
    return 0;
}

PREPARE_WITH(prepare_arc4, start_arc4, set_arc4_key)

static int encrypt_arc4(void *arc4, tlscost_call *call)
{
    call->output_size = call->input.size;
    return mbedtls_arc4_crypt(arc4, call->input.size, call->input.bytes, call->output);
}

#define decrypt_arc4 encrypt_arc4

KEYED_CIPHER(rc4, arc4, KNOWN_RC4);
#endif
