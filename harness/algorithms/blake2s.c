/* BLAKE2s-256, from LibTomCrypt. The vector is that of RFC 7693, Appendix B. */
#include "algorithm.h"
#include "tomcrypt_settings.h"

#define LTC_BLAKE2S
#define zeromem blake2s_zeromem /* the other BLAKE2 brings its own */
/* NOLINTBEGIN(bugprone-suspicious-include): one file is one algorithm */
#include <hashes/blake2s.c>
#include <misc/zeromem.c>
/* NOLINTEND(bugprone-suspicious-include) */

static int hash(void *state, tlscost_call *call)
{
    int status = blake2s_256_init(state);
    if (status == 0) {
        status = blake2s_process(state, call->input.bytes, call->input.size);
    }
    call->output_size = 32;
    return status == 0 ? blake2s_done(state, call->output) : status;
}

TLSCOST_OPERATION(blake2s, NULL, hash, NULL, .state_bytes = sizeof(hash_state), .block_bytes = 1,
                  .known = {.input = "616263",
                            .output = "508c5e8c327c14e2e1a72ba34eeb452f"
                                      "37458b209ed63a294d999b4c86675982"});
