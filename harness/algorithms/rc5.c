/* RC5-32/12/16, block by block, from LibTomCrypt. The vector is the second in Rivest's paper. */
#include "algorithm.h"
#include "tomcrypt_settings.h"

#define LTC_RC5
#include <ciphers/rc5.c> /* NOLINT(bugprone-suspicious-include): one file is one algorithm */

enum { BLOCK_BYTES = 8, ROUNDS = 12 };

static int set_key(void *state, tlscost_call *call)
{
    return rc5_setup(call->key.bytes, (int)call->key.size, ROUNDS, state);
}

static int encrypt(void *state, tlscost_call *call)
{
    int status = 0;
    for (size_t at = 0; status == 0 && at < call->input.size; at += BLOCK_BYTES) {
        status = rc5_ecb_encrypt(call->input.bytes + at, call->output + at, state);
    }
    call->output_size = call->input.size;
    return status;
}

static int decrypt(void *state, tlscost_call *call)
{
    int status = 0;
    for (size_t at = 0; status == 0 && at < call->input.size; at += BLOCK_BYTES) {
        status = rc5_ecb_decrypt(call->input.bytes + at, call->output + at, state);
    }
    call->output_size = call->input.size;
    return status;
}

#define VECTOR                                                                                     \
    {                                                                                              \
        .key = "915f4619be41b2516355a50110a9ce91", .input = "21a5dbee154b8f6d",                    \
        .output = "f7c013ac5b2b8952"                                                               \
    }

TLSCOST_OPERATION(rc5_setkey, NULL, set_key, NULL, .state_bytes = sizeof(symmetric_key),
                  .known = VECTOR, .confirm = encrypt);
TLSCOST_OPERATION(rc5_encrypt, set_key, encrypt, NULL, .state_bytes = sizeof(symmetric_key),
                  .block_bytes = BLOCK_BYTES, .known = VECTOR);
TLSCOST_OPERATION(rc5_decrypt, set_key, decrypt, NULL, .state_bytes = sizeof(symmetric_key),
                  .block_bytes = BLOCK_BYTES, .undoes = "rc5_encrypt");
