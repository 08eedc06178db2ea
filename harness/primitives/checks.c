#include "trial.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A TLS 1.2 record's sequence number and header. */
#define ASSOCIATED_BYTES 13
#define UNSIZED_MESSAGE_BYTES 32

static unsigned char key[TLSCOST_MOST_ADDED_BYTES] TLSCOST_ALIGNED;
static unsigned char nonce[256] TLSCOST_ALIGNED;
static unsigned char associated[256] TLSCOST_ALIGNED;
static unsigned char message[TLSCOST_MOST_MESSAGE_BYTES] TLSCOST_ALIGNED;
/* What the forward operation makes of the message. */
static unsigned char product[TLSCOST_BUFFER_BYTES] TLSCOST_ALIGNED;

/* The one that it undoes, or else itself. NULL if the former is missing. */
static const tlscost_operation *forward_of(const tlscost_operation *operation)
{
    return operation->undoes == NULL ? operation : tlscost_find_operation(operation->undoes);
}

static bool has_vector(const tlscost_operation *operation)
{
    return operation != NULL && operation->known.output != NULL &&
           operation->known.output[0] != '\0';
}

bool tlscost_has_known_answer(const tlscost_operation *operation)
{
    return has_vector(operation) || has_vector(forward_of(operation));
}

bool tlscost_has_round_trip(const tlscost_operation *operation)
{
    return operation->undoes != NULL || tlscost_find_inverse(operation) != NULL ||
           (operation->confirm != NULL && !has_vector(operation));
}

static bool decode(tlscost_trial *trial, const char *digits, unsigned char *bytes, size_t capacity,
                   tlscost_data *data)
{
    *data = (tlscost_data){bytes, 0};
    for (; digits != NULL && *digits != '\0'; digits += 2) {
        digits += strspn(digits, " ");
        if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]) ||
            data->size == capacity) {
            return tlscost_trial_fail(
                trial, "a field of the vector is not up to %zu pairs of hexadecimal digits",
                capacity);
        }
        bytes[data->size++] =
            (unsigned char)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
    return true;
}

static bool load_vector(tlscost_trial *trial, const tlscost_vector *vector)
{
    tlscost_call *call = &trial->call;
    const bool is_loaded =
        decode(trial, vector->key, key, sizeof key, &call->key) &&
        decode(trial, vector->nonce, nonce, sizeof nonce, &call->nonce) &&
        decode(trial, vector->associated, associated, sizeof associated, &call->associated) &&
        decode(trial, vector->input, message, sizeof message, &call->message);
    call->input = call->message;
    return is_loaded;
}

static tlscost_data keep_output(const tlscost_call *call, unsigned char *place)
{
    return (tlscost_data){memcpy(place, call->output, call->output_size), call->output_size};
}

/* If the call has no key yet, and the operation can make one. */
static bool make_key(tlscost_trial *trial, const tlscost_operation *operation)
{
    tlscost_call *call = &trial->call;
    if (call->key.size != 0 || operation->make_key == NULL) {
        return true;
    }
    const tlscost_code code = {.run = operation->make_key};
    const tlscost_operation maker = {operation->name, &code, .state_bytes = operation->state_bytes};
    const tlscost_data given = call->message;
    call->input.size = call->message.size = 0; /* which bounds the output */
    const bool is_made = tlscost_trial_perform(trial, &maker);
    trial->operation = operation;
    call->input = call->message = given;
    if (is_made) {
        call->key = keep_output(call, key);
    }
    return is_made;
}

static bool gave(const tlscost_call *call, tlscost_data expected)
{
    return call->output_size == expected.size &&
           memcmp(call->output, expected.bytes, expected.size) == 0;
}

/* After a trial of `inverse`, whose input is the product. */
static bool was_undone(tlscost_trial *trial, const tlscost_operation *inverse, const char *check)
{
    const tlscost_call *call = &trial->call;
    const bool is_verifier = call->output_size == 0;
    if (!is_verifier && !gave(call, call->message)) {
        return tlscost_trial_fail(trial, "wrong answer: in the %s, %s gave another message", check,
                                  inverse->name);
    }
    /* An AEAD that leaves out its tag's check would seem cheaper than it is. */
    if (!is_verifier && forward_of(inverse)->known.associated == NULL) {
        return true;
    }
    if (call->input.size == 0) {
        return tlscost_trial_fail(trial, "%s has no output to undo", inverse->undoes);
    }
    product[call->input.size - 1] ^= 1U;
    const bool accepts = tlscost_trial_perform(trial, inverse);
    trial->fault[0] = '\0';
    return !accepts || tlscost_trial_fail(trial, "wrong answer: %s %s, and accepts a damaged input",
                                          inverse->name,
                                          is_verifier ? "gives no output" : "has associated data");
}

bool tlscost_check_known_answer(tlscost_trial *trial, const tlscost_operation *operation)
{
    const bool is_own = has_vector(operation);
    const tlscost_operation *owner = is_own ? operation : forward_of(operation);
    tlscost_data answer;
    if (!load_vector(trial, &owner->known) || !make_key(trial, owner) ||
        !decode(trial, owner->known.output, product, sizeof product, &answer)) {
        return false;
    }
    if (!is_own) {
        trial->call.input = answer;
        return tlscost_trial_perform(trial, operation) &&
               was_undone(trial, operation, "known answer");
    }
    return tlscost_trial_perform(trial, operation) &&
           (gave(&trial->call, answer) ||
            tlscost_trial_fail(trial, "wrong answer: its output differs from the known answer"));
}

static tlscost_data pattern(unsigned char *bytes, size_t size)
{
    /* Its period is a prime, so that no two blocks near each other are equal. */
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (unsigned char)(i % 251);
    }
    return (tlscost_data){bytes, size};
}

bool tlscost_lay_out_call(tlscost_trial *trial, const tlscost_primitive_request *request)
{
    const tlscost_operation *forward = forward_of(request->operation);
    tlscost_call *call = &trial->call;
    if (forward == NULL) {
        return tlscost_trial_fail(trial, "it undoes %s, and there is no such operation",
                                  request->operation->undoes);
    }
    if (!load_vector(trial, &forward->known)) {
        return false;
    }
    const tlscost_data given = call->message;
    if (request->key.size != 0) {
        call->key = request->key;
    } else if (!make_key(trial, forward)) {
        return false;
    }
    if (forward->known.associated != NULL) {
        call->associated = pattern(associated, ASSOCIATED_BYTES);
    }
    call->input = call->message = request->size != 0 ? pattern(message, request->size)
                                  : given.size != 0  ? given
                                                     : pattern(message, UNSIZED_MESSAGE_BYTES);
    if (forward != request->operation) {
        if (!tlscost_trial_perform(trial, forward)) {
            return false;
        }
        call->input = keep_output(call, product);
    }
    return true;
}

bool tlscost_check_round_trip(tlscost_trial *trial, const tlscost_operation *operation)
{
    const tlscost_operation *inverse =
        operation->undoes != NULL ? operation : tlscost_find_inverse(operation);
    if (inverse == NULL) {
        return true;
    }
    if (inverse != operation) {
        trial->call.input = keep_output(&trial->call, product);
        if (!tlscost_trial_perform(trial, inverse)) {
            return false;
        }
    }
    return was_undone(trial, inverse, "round trip");
}
