/* IDEA, block by block, after Lai and Massey's description. It is for measuring, not for use: its
 * multiplication takes another path for a zero. */
#include <stdint.h>

#include "algorithm.h"

enum { BLOCK_BYTES = 8, KEY_BYTES = 16, ROUNDS = 8, SUBKEYS = 6 * ROUNDS + 4, BAD_KEY = 1 };

typedef struct {
    uint16_t subkeys[SUBKEYS];
} schedule;

/* Modulo 2^16 + 1, where 0 stands for 2^16. */
static uint16_t times(uint16_t left, uint16_t right)
{
    const uint32_t product = (uint32_t)left * right;
    if (product == 0) {
        return (uint16_t)(1 - left - right);
    }
    const uint16_t low = (uint16_t)product;
    const uint16_t high = (uint16_t)(product >> 16);
    return (uint16_t)(low - high + (low < high));
}

/* The power 2^16 - 1, by Fermat's little theorem. */
static uint16_t inverse(uint16_t value)
{
    uint16_t power = value;
    for (int bit = 1; bit < 16; bit++) {
        power = times(times(power, power), value);
    }
    return power;
}

static uint16_t load(const unsigned char *bytes)
{
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static void store(unsigned char *bytes, uint16_t word)
{
    bytes[0] = (unsigned char)(word >> 8);
    bytes[1] = (unsigned char)word;
}

static int set_encryption_key(void *state, tlscost_call *call)
{
    uint16_t *subkeys = ((schedule *)state)->subkeys;
    if (call->key.size != KEY_BYTES) {
        return BAD_KEY;
    }
    for (size_t i = 0; i < 8; i++) {
        subkeys[i] = load(call->key.bytes + 2 * i);
    }
    /* Each eight are the eight before, rotated left by 25 bits: a word and nine bits. */
    for (size_t i = 8; i < SUBKEYS; i++) {
        const uint16_t *before = subkeys + (i - i % 8 - 8);
        subkeys[i] = (uint16_t)(before[(i + 1) % 8] << 9 | before[(i + 2) % 8] >> 7);
    }
    return 0;
}

static int set_decryption_key(void *state, tlscost_call *call)
{
    schedule forward;
    const int status = set_encryption_key(&forward, call);
    for (size_t round = 0; status == 0 && round <= ROUNDS; round++) {
        const uint16_t *from = forward.subkeys + 6 * (ROUNDS - round);
        uint16_t *to = ((schedule *)state)->subkeys + 6 * round;
        const size_t swapped = round != 0 && round != ROUNDS;
        to[0] = inverse(from[0]);
        to[1] = (uint16_t)-from[1 + swapped];
        to[2] = (uint16_t)-from[2 - swapped];
        to[3] = inverse(from[3]);
        if (round != ROUNDS) {
            to[4] = from[-2];
            to[5] = from[-1];
        }
    }
    return status;
}

static void transform_block(const uint16_t *key, const unsigned char *input, unsigned char *output)
{
    uint16_t x1 = load(input);
    uint16_t x2 = load(input + 2);
    uint16_t x3 = load(input + 4);
    uint16_t x4 = load(input + 6);
    for (int round = 0; round < ROUNDS; round++, key += 6) {
        const uint16_t y1 = times(x1, key[0]);
        const uint16_t y2 = (uint16_t)(x2 + key[1]);
        const uint16_t y3 = (uint16_t)(x3 + key[2]);
        const uint16_t y4 = times(x4, key[3]);
        const uint16_t first = times(y1 ^ y3, key[4]);
        const uint16_t second = times((uint16_t)((y2 ^ y4) + first), key[5]);
        const uint16_t sum = (uint16_t)(first + second);
        x1 = y1 ^ second;
        x2 = y3 ^ second;
        x3 = y2 ^ sum;
        x4 = y4 ^ sum;
    }
    store(output, times(x1, key[0]));
    store(output + 2, (uint16_t)(x3 + key[1]));
    store(output + 4, (uint16_t)(x2 + key[2]));
    store(output + 6, times(x4, key[3]));
}

/* The schedule alone decides the direction. */
static int transform(void *state, tlscost_call *call)
{
    for (size_t at = 0; at < call->input.size; at += BLOCK_BYTES) {
        transform_block(((schedule *)state)->subkeys, call->input.bytes + at, call->output + at);
    }
    call->output_size = call->input.size;
    return 0;
}

/* The designers' sample. */
#define KEY "00010002000300040005000600070008"
#define PLAIN "0000000100020003"
#define CIPHER "11fbed2b01986de5"

TLSCOST_OPERATION(idea_setkey_encrypt, NULL, set_encryption_key, NULL,
                  .state_bytes = sizeof(schedule), .confirm = transform,
                  .known = {.key = KEY, .input = PLAIN, .output = CIPHER});
TLSCOST_OPERATION(idea_setkey_decrypt, NULL, set_decryption_key, NULL,
                  .state_bytes = sizeof(schedule), .confirm = transform,
                  .known = {.key = KEY, .input = CIPHER, .output = PLAIN});
TLSCOST_OPERATION(idea_encrypt, set_encryption_key, transform, NULL,
                  .state_bytes = sizeof(schedule), .block_bytes = BLOCK_BYTES,
                  .known = {.key = KEY, .input = PLAIN, .output = CIPHER});
TLSCOST_OPERATION(idea_decrypt, set_decryption_key, transform, NULL,
                  .state_bytes = sizeof(schedule), .block_bytes = BLOCK_BYTES,
                  .undoes = "idea_encrypt");
