#include "request.h"

#include "frames.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The highest level's chain, key and group take 11 kB as PEM. */
#define STORE_BYTES 12288U
/* Each credential starts on a word, so that what lies before it moves no count. */
#define ALIGNMENT 4U

static unsigned char store[STORE_BYTES] __attribute__((aligned(ALIGNMENT)));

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

bool tlscost_read_number(const char *command, const char *key, uint32_t *number)
{
    return read_list(command, key, number, 1) == 1;
}

const char *tlscost_load_credentials(const char *command)
{
    const char *digits = value_of(command, "data");
    uint32_t offset = 0;
    if (digits == NULL || !tlscost_read_number(command, "offset", &offset)) {
        return "malformed";
    }
    for (; isxdigit((unsigned char)digits[0]) && isxdigit((unsigned char)digits[1]); digits += 2) {
        if (offset >= STORE_BYTES) {
            return "too_large";
        }
        store[offset++] = (unsigned char)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
    return ends_value(*digits) ? NULL : "malformed";
}

static const char *find_credentials(const char *command, tlscost_scenario *scenario)
{
    tlscost_bytes *const parts[] = {&scenario->ca, &scenario->certificate, &scenario->key,
                                    &scenario->dh_group, &scenario->psk};
    enum { PART_COUNT = sizeof parts / sizeof(tlscost_bytes *) };
    uint32_t sizes[PART_COUNT];
    uint32_t crc = 0;
    size_t offset = 0;
    if (read_list(command, "parts", sizes, PART_COUNT) != PART_COUNT ||
        !tlscost_read_number(command, "crc", &crc)) {
        return "malformed";
    }
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (sizes[i] > STORE_BYTES - offset) {
            return "too_large";
        }
        *parts[i] = (tlscost_bytes){store + offset, sizes[i]};
        offset += (sizes[i] + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
    }
    return tlscost_crc32(0, store, offset) == crc ? NULL : "not_loaded";
}

const char *tlscost_read_request(const char *command, tlscost_request *request)
{
    uint32_t suite_id = 0;
    uint32_t payload_bytes = 0;
    uint32_t modulus_bits = 0;
    uint32_t transfers[TLSCOST_MAX_TRANSFERS];
    const int transfer_count = read_list(command, "transfers", transfers, TLSCOST_MAX_TRANSFERS);
    const char *curve = value_of(command, "curve");
    memset(request, 0, sizeof *request);
    if (transfer_count < 0 || curve == NULL || strcspn(curve, " ") >= sizeof request->curve ||
        !tlscost_read_number(command, "suite", &suite_id) || suite_id > UINT16_MAX ||
        !tlscost_read_number(command, "payload", &payload_bytes) ||
        !tlscost_read_number(command, "bits", &modulus_bits) ||
        !tlscost_read_number(command, "seed", &request->seed)) {
        return "malformed";
    }
    memcpy(request->curve, curve, strcspn(curve, " "));
    request->scenario = (tlscost_scenario){.suite_id = (int)suite_id,
                                           .payload_bytes = payload_bytes,
                                           .transfers.count = (unsigned)transfer_count,
                                           .curve = request->curve,
                                           .modulus_bits = modulus_bits,
                                           .server_name = TLSCOST_SERVER_NAME};
    for (int i = 0; i < transfer_count; i++) {
        request->scenario.transfers.sizes[i] = transfers[i];
    }
    return find_credentials(command, &request->scenario);
}
