/* BLAKE2b-512, from LibTomCrypt. The vector is that of RFC 7693, Appendix A. */
#include "algorithm.h"
#include "tomcrypt_settings.h"

#define LTC_BLAKE2B
#define zeromem blake2b_zeromem /* the other BLAKE2 brings its own */
/* NOLINTBEGIN(bugprone-suspicious-include): one file is one algorithm */
#include <hashes/blake2b.c>
#include <misc/zeromem.c>
/* NOLINTEND(bugprone-suspicious-include) */

static int hash(void *state, tlscost_call *call)
{
    int status = blake2b_512_init(state);
    if (status == 0) {
        status = blake2b_process(state, call->input.bytes, call->input.size);
    }
    call->output_size = 64;
    return status == 0 ? blake2b_done(state, call->output) : status;
}

TLSCOST_OPERATION(blake2b, NULL, hash, NULL, .state_bytes = sizeof(hash_state), .block_bytes = 1,
                  .known = {.input = "616263",
                            .output = "ba80a53f981c4d0d6a2797b69f12f6e9"
                                      "4c212f14685ac4b74b12bb6fdbffa2d1"
                                      "7d87c5392aab792dc252d5de4533cc95"
                                      "18d38aa8dbf1925ab92386edd4009923"});
