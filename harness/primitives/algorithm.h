/* All that an algorithm needs in order to be measured, be it the library's or your own.
 *
 *     static int hash(void *state, tlscost_call *call)
 *     {
 *         (void)state;
 *         call->output_size = 32;
 *         return my_hash(call->output, call->input.bytes, call->input.size);
 *     }
 *
 *     TLSCOST_OPERATION(my_hash, NULL, hash, NULL, .block_bytes = 1,
 *                       .known = {.input = "616263", .output = "ba7816bf..."});
 *
 * An operation counts only once it has passed a check: it must have a known answer, undo another
 * operation or be undone by one, or have a `confirm` step. All that it has are tried. */
#ifndef TLSCOST_ALGORITHM_H
#define TLSCOST_ALGORITHM_H

#include <stddef.h>

/* Every program has at least this room. One whose library has larger keys is built with more. */
#ifndef TLSCOST_MOST_STATE_BYTES
#define TLSCOST_MOST_STATE_BYTES 8192
#endif
/* An output may be this much longer than the message. */
#ifndef TLSCOST_MOST_ADDED_BYTES
#define TLSCOST_MOST_ADDED_BYTES 1024
#endif

typedef struct {
    const unsigned char *bytes; /* aligned for any type */
    size_t size;
} tlscost_data;

typedef struct {
    tlscost_data key;
    tlscost_data nonce;
    tlscost_data associated; /* data that is authenticated, and not encrypted */
    tlscost_data input;      /* the message; or what the operation to be undone made of it */
    tlscost_data message;    /* for a verifier, whose input is the tag or the signature */

    unsigned char *output; /* apart from the input */
    size_t output_size;    /* the operation sets it */

    /* Seeded, and so no source of secrets. It returns 0. */
    int (*random)(void *generator, unsigned char *output, size_t size);
    void *generator;
} tlscost_call;

/* Returns 0, or an error of its own. `state` starts zeroed, and is aligned for any type. */
typedef int (*tlscost_step)(void *state, tlscost_call *call);

/* What an application would link, and so what the code size covers. */
typedef struct {
    tlscost_step prepare;         /* optional, and not counted: sets the key up */
    tlscost_step run;             /* counted; it may be called again on the same state */
    void (*release)(void *state); /* optional; called even after an error */
} tlscost_code;

/* A published vector, in hexadecimal. Its key and nonce also serve the measurement, which has
 * 13 bytes of associated data, as a TLS record does, if `associated` is not NULL. */
typedef struct {
    const char *key;
    const char *nonce;
    const char *associated;
    const char *input;
    const char *output; /* a tag follows its ciphertext */
} tlscost_vector;

typedef struct {
    const char *name;
    const tlscost_code *code;

    size_t state_bytes;
    /* Each size is a multiple of this. 0 if the work has no size, as a key's set-up has none:
     * the message is then the vector's input, or else 32 bytes. */
    size_t block_bytes;
    tlscost_vector known;

    /* The name of the operation whose output is this one's input, and whose vector it shares.
     * It must give the message back; or, as a verifier, give nothing. A verifier, and a cipher
     * whose vector has `associated`, must also refuse a damaged input. */
    const char *undoes;
    /* Optional, and not counted. Follows `run`, to use what that left in the state: it writes the
     * output that the vector has, or makes a round trip and returns nonzero if that fails. */
    tlscost_step confirm;
    /* Optional, and not counted. Its output is the key, where the vector has none. */
    tlscost_step make_key;
} tlscost_operation;

/* `name` is in lower case. After the three steps come the other fields, by their designators. */
#define TLSCOST_OPERATION(name, prepare, run, release, ...)                                        \
    const tlscost_code tlscost_code_##name = {prepare, run, release};                              \
    const tlscost_operation tlscost_operation_##name = {#name, .code = &tlscost_code_##name,       \
                                                        __VA_ARGS__}

#endif
