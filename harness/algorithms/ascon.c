/* Ascon's authenticated encryption, after its specifications, in plain 64-bit words.
 *
 * `ascon` is Ascon-128 of version 1.2, the entry to CAESAR. `ascon_aead128` is Ascon-AEAD128 of
 * NIST SP 800-232, which has twice the rate, more rounds and the other byte order. */
#include <stdbool.h>
#include <stdint.h>

#include "algorithm.h"

enum { KEY_BYTES = 16, TAG_BYTES = 16, MOST_ROUNDS = 12, BAD_SIZE = 1, FORGED = 2 };

/* Each variant is compiled by itself, as an application would have only one. */
#define SPECIALISED static inline __attribute__((always_inline))

typedef struct {
    uint64_t initial_value;
    size_t rate_words;
    int rounds;
    bool is_big_endian;
} variant;

static const variant VERSION_1_2 = {0x80400c0600000000, 1, 6, true};
static const variant NIST = {0x00001000808c0001, 2, 8, false};

typedef enum { ABSORB, ENCRYPT, DECRYPT } direction;

SPECIALISED uint64_t diffused(uint64_t word, int first, int second)
{
    return word ^ (word >> first | word << (64 - first)) ^ (word >> second | word << (64 - second));
}

static void permute(uint64_t state[5], int rounds)
{
    uint64_t x0 = state[0];
    uint64_t x1 = state[1];
    uint64_t x2 = state[2];
    uint64_t x3 = state[3];
    uint64_t x4 = state[4];
    for (int round = MOST_ROUNDS - rounds; round < MOST_ROUNDS; round++) {
        x2 ^= (unsigned)((15 - round) << 4 | round) ^ x1;
        x0 ^= x4;
        x4 ^= x3;
        const uint64_t y0 = x0 ^ (~x1 & x2);
        const uint64_t y1 = x1 ^ (~x2 & x3);
        const uint64_t y2 = x2 ^ (~x3 & x4);
        const uint64_t y3 = x3 ^ (~x4 & x0);
        const uint64_t y4 = x4 ^ (~x0 & x1);
        x0 = diffused(y0 ^ y4, 19, 28);
        x1 = diffused(y1 ^ y0, 61, 39);
        x2 = diffused(~y2, 1, 6);
        x3 = diffused(y3 ^ y2, 10, 17);
        x4 = diffused(y4, 7, 41);
    }
    state[0] = x0;
    state[1] = x1;
    state[2] = x2;
    state[3] = x3;
    state[4] = x4;
}

SPECIALISED uint32_t load_half(bool is_big_endian, const unsigned char *bytes)
{
    const uint32_t b0 = bytes[0];
    const uint32_t b1 = bytes[1];
    const uint32_t b2 = bytes[2];
    const uint32_t b3 = bytes[3];
    return is_big_endian ? b0 << 24 | b1 << 16 | b2 << 8 | b3 : b3 << 24 | b2 << 16 | b1 << 8 | b0;
}

SPECIALISED uint64_t load(variant kind, const unsigned char *bytes)
{
    const uint64_t first = load_half(kind.is_big_endian, bytes);
    const uint64_t second = load_half(kind.is_big_endian, bytes + 4);
    return kind.is_big_endian ? first << 32 | second : second << 32 | first;
}

SPECIALISED size_t shift_of(variant kind, size_t byte)
{
    return 8 * (kind.is_big_endian ? 7 - byte % 8 : byte % 8);
}

SPECIALISED void store(variant kind, unsigned char *bytes, uint64_t word)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++) {
        bytes[i] = (unsigned char)(word >> shift_of(kind, i));
    }
}

/* Takes the data in, and pads it. The last block is not permuted. */
SPECIALISED void duplex(variant kind, direction way, uint64_t state[5], tlscost_data data,
                        unsigned char *output)
{
    const size_t rate_bytes = 8 * kind.rate_words;
    size_t at = 0;
    while (data.size - at >= rate_bytes) {
        for (size_t word = 0; word < kind.rate_words; word++, at += 8) {
            const uint64_t input = load(kind, data.bytes + at);
            if (way != ABSORB) {
                store(kind, output + at, state[word] ^ input);
            }
            state[word] = way == DECRYPT ? input : state[word] ^ input;
        }
        permute(state, kind.rounds);
    }
    size_t i = 0;
    for (; at < data.size; i++, at++) {
        const unsigned char input = data.bytes[at];
        const unsigned char mixed = (unsigned char)(state[i / 8] >> shift_of(kind, i) ^ input);
        if (way != ABSORB) {
            output[at] = mixed;
        }
        state[i / 8] ^= (uint64_t)(way == DECRYPT ? mixed : input) << shift_of(kind, i);
    }
    state[i / 8] ^= (uint64_t)(kind.is_big_endian ? 0x80 : 0x01) << shift_of(kind, i);
}

SPECIALISED int crypt(variant kind, direction way, tlscost_call *call)
{
    const size_t tag_bytes = way == DECRYPT ? TAG_BYTES : 0;
    if (call->key.size != KEY_BYTES || call->nonce.size != KEY_BYTES ||
        call->input.size < tag_bytes) {
        return BAD_SIZE;
    }
    const tlscost_data text = {call->input.bytes, call->input.size - tag_bytes};
    const uint64_t key[2] = {load(kind, call->key.bytes), load(kind, call->key.bytes + 8)};
    uint64_t state[5] = {kind.initial_value, key[0], key[1], load(kind, call->nonce.bytes),
                         load(kind, call->nonce.bytes + 8)};
    permute(state, MOST_ROUNDS);
    state[3] ^= key[0];
    state[4] ^= key[1];
    if (call->associated.size != 0) {
        duplex(kind, ABSORB, state, call->associated, NULL);
        permute(state, kind.rounds);
    }
    state[4] ^= kind.is_big_endian ? 1 : UINT64_C(1) << 63;
    duplex(kind, way, state, text, call->output);
    state[kind.rate_words] ^= key[0];
    state[kind.rate_words + 1] ^= key[1];
    permute(state, MOST_ROUNDS);
    const uint64_t tag[2] = {state[3] ^ key[0], state[4] ^ key[1]};
    if (way == DECRYPT) {
        const unsigned char *given = text.bytes + text.size;
        call->output_size = text.size;
        return ((tag[0] ^ load(kind, given)) | (tag[1] ^ load(kind, given + 8))) != 0 ? FORGED : 0;
    }
    store(kind, call->output + text.size, tag[0]);
    store(kind, call->output + text.size + 8, tag[1]);
    call->output_size = text.size + TAG_BYTES;
    return 0;
}

#define STEP(name, kind, way)                                                                      \
    static int name(void *state, tlscost_call *call)                                               \
    {                                                                                              \
        (void)state;                                                                               \
        return crypt(kind, way, call);                                                             \
    }

STEP(encrypt_1_2, VERSION_1_2, ENCRYPT)
STEP(decrypt_1_2, VERSION_1_2, DECRYPT)
STEP(encrypt_nist, NIST, ENCRYPT)
STEP(decrypt_nist, NIST, DECRYPT)

/* Each vector is number 641 of the known answers in the designers' ascon-c: those of ascon128v12 in
 * its release 1.2.8, and those of asconaead128. */
TLSCOST_OPERATION(ascon_encrypt, NULL, encrypt_1_2, NULL, .block_bytes = 1,
                  .known = {.key = "000102030405060708090a0b0c0d0e0f",
                            .nonce = "000102030405060708090a0b0c0d0e0f",
                            .associated = "000102030405060708090a0b0c",
                            .input = "000102030405060708090a0b0c0d0e0f101112",
                            .output = "8462c376c06aae28bc182df6b59467725a70fa"
                                      "d2257edd0e5343cce96914cdb8d1150e"});
TLSCOST_OPERATION(ascon_decrypt, NULL, decrypt_1_2, NULL, .block_bytes = 1,
                  .undoes = "ascon_encrypt");
TLSCOST_OPERATION(ascon_aead128_encrypt, NULL, encrypt_nist, NULL, .block_bytes = 1,
                  .known = {.key = "000102030405060708090a0b0c0d0e0f",
                            .nonce = "101112131415161718191a1b1c1d1e1f",
                            .associated = "303132333435363738393a3b3c",
                            .input = "202122232425262728292a2b2c2d2e2f303132",
                            .output = "8c839ba1b04f19ffe26c69a28f56350ff2d70c"
                                      "11d354ed5734247b7b04b2948869bad5"});
TLSCOST_OPERATION(ascon_aead128_decrypt, NULL, decrypt_nist, NULL, .block_bytes = 1,
                  .undoes = "ascon_aead128_encrypt");
