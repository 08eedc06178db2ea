#include "request.h"

#include "core/seeded.h"
#include "frames.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Each credential starts on a word, so that what lies before it moves no count. */
#define ALIGNMENT 4U

static const char *value_of(const char *command, const char *key)
{
    const size_t length = strlen(key);
    for (const char *space = strchr(command, ' '); space != NULL; space = strchr(space + 1, ' ')) {
        if (strncmp(space + 1, key, length) == 0 && space[1 + length] == '=') {
            return space + 2 + length;
        }
    }
    return NULL;
}

static bool ends_value(char character)
{
    return character == ' ' || character == '\0';
}

/* Returns how many numbers the list holds, or -1 unless it is a list of up to `capacity`. */
static int read_list(const char *command, const char *key, uint32_t *numbers, int capacity)
{
    const char *text = value_of(command, key);
    int count = 0;
    while (text != NULL && !ends_value(*text)) {
        uint64_t number = 0;
        if (count == capacity || (count > 0 && *text++ != ',') || !isdigit((unsigned char)*text)) {
            return -1;
        }
        for (; isdigit((unsigned char)*text) && number <= UINT32_MAX; text++) {
            number = 10 * number + (uint64_t)(*text - '0');
        }
        if (number > UINT32_MAX) {
            return -1;
        }
        numbers[count++] = (uint32_t)number;
    }
    return text == NULL ? -1 : count;
}

bool tlscost_has_field(const char *command, const char *key)
{
    return value_of(command, key) != NULL;
}

bool tlscost_read_numbers(const char *command, const char *key, uint32_t *numbers, int count)
{
    return read_list(command, key, numbers, count) == count;
}

bool tlscost_read_number(const char *command, const char *key, uint32_t *number)
{
    return read_list(command, key, number, 1) == 1;
}

const char *tlscost_load_credentials(const char *command, tlscost_store store)
{
    const char *digits = value_of(command, "data");
    uint32_t offset = 0;
    if (digits == NULL || !tlscost_read_number(command, "offset", &offset)) {
        return "malformed";
    }
    for (; isxdigit((unsigned char)digits[0]) && isxdigit((unsigned char)digits[1]); digits += 2) {
        if (offset >= store.size) {
            return "too_large";
        }
        store.bytes[offset++] =
            (unsigned char)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
    return ends_value(*digits) ? NULL : "malformed";
}

static const char *find_credentials(const char *command, tlscost_store store,
                                    tlscost_scenario *scenario)
{
    tlscost_identity *server = &scenario->identities[TLSCOST_SERVER];
    tlscost_identity *client = &scenario->identities[TLSCOST_CLIENT];
    tlscost_bytes *const parts[] = {&server->ca,          &server->certificate, &server->key,
                                    &scenario->dh_group,  &scenario->psk,       &client->ca,
                                    &client->certificate, &client->key};
    enum { PART_COUNT = sizeof parts / sizeof(tlscost_bytes *) };
    uint32_t sizes[PART_COUNT];
    uint32_t crc = 0;
    size_t offset = 0;
    if (read_list(command, "parts", sizes, PART_COUNT) != PART_COUNT ||
        !tlscost_read_number(command, "crc", &crc)) {
        return "malformed";
    }
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (sizes[i] > store.size - offset) {
            return "too_large";
        }
        *parts[i] = (tlscost_bytes){store.bytes + offset, sizes[i]};
        offset += (sizes[i] + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
    }
    return tlscost_crc32(0, store.bytes, offset) == crc ? NULL : "not_loaded";
}

bool tlscost_read_word(const char *command, const char *key, char *word, size_t capacity)
{
    const char *value = value_of(command, key);
    const size_t length = value == NULL ? 0 : strcspn(value, " ");
    if (value != NULL && length < capacity) {
        memcpy(word, value, length);
        word[length] = '\0';
    }
    return length < capacity;
}

static bool read_variant(const char *command, tlscost_variant *variant)
{
    for (const char *const *setting = TLSCOST_SETTINGS; *setting != NULL; setting++) {
        const char *value = value_of(command, *setting);
        if (value != NULL && !tlscost_variant_set(variant, *setting, value)) {
            return false;
        }
    }
    return true;
}

const char *tlscost_read_request(const char *command, tlscost_store store, tlscost_request *request)
{
    uint32_t suite_id = 0;
    uint32_t payload_bytes = 0;
    uint32_t modulus_bits = 0;
    uint32_t transfers[TLSCOST_MAX_TRANSFERS];
    const int transfer_count = read_list(command, "transfers", transfers, TLSCOST_MAX_TRANSFERS);
    *request = (tlscost_request){.time = TLSCOST_USUAL_TIME, .server_name = TLSCOST_SERVER_NAME};
    if (transfer_count < 0 ||
        !tlscost_read_word(command, "curve", request->curve, sizeof request->curve) ||
        request->curve[0] == '\0' ||
        !tlscost_read_word(command, "name", request->server_name, sizeof request->server_name) ||
        (value_of(command, "time") != NULL &&
         !tlscost_read_number(command, "time", &request->time)) ||
        !tlscost_read_number(command, "suite", &suite_id) || suite_id > UINT16_MAX ||
        !tlscost_read_number(command, "payload", &payload_bytes) ||
        !tlscost_read_number(command, "bits", &modulus_bits) ||
        !tlscost_read_number(command, "seed", &request->seed)) {
        return "malformed";
    }
    request->scenario = (tlscost_scenario){.suite_id = (int)suite_id,
                                           .payload_bytes = payload_bytes,
                                           .transfers.count = (unsigned)transfer_count,
                                           .curve = request->curve,
                                           .modulus_bits = modulus_bits,
                                           .server_name = request->server_name};
    for (int i = 0; i < transfer_count; i++) {
        request->scenario.transfers.sizes[i] = transfers[i];
    }
    if (!read_variant(command, &request->scenario.variant)) {
        return "malformed";
    }
    return find_credentials(command, store, &request->scenario);
}
