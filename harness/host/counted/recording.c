#include "recording.h"

#include "host/platform.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define FOLDER "calls/"
#define FNV_OFFSET_BASIS UINT64_C(0xCBF29CE484222325)
#define FNV_PRIME UINT64_C(0x100000001B3)

typedef struct {
    char text[sizeof FOLDER + TLSCOST_ID_DIGITS];
} recording_path;

bool tlscost_states_equal(const tlscost_call_state *left, const tlscost_call_state *right)
{
    return left->size == right->size && memcmp(left->bytes, right->bytes, left->size) == 0;
}

static uint64_t fnv1a(uint64_t hash, const tlscost_call_state *state)
{
    for (size_t i = 0; i < state->size; i++) {
        hash = (hash ^ state->bytes[i]) * FNV_PRIME;
    }
    return hash;
}

tlscost_call_id tlscost_recording_id(const tlscost_recording *recording)
{
    tlscost_call_id id;
    (void)snprintf(id.text, sizeof id.text, "%016" PRIx64,
                   fnv1a(fnv1a(FNV_OFFSET_BASIS, &recording->inputs), &recording->drawn));
    return id;
}

static recording_path path_of(const char *id)
{
    recording_path path = {FOLDER};
    memcpy(path.text + sizeof FOLDER - 1, id, strnlen(id, TLSCOST_ID_DIGITS));
    return path;
}

bool tlscost_recording_load(tlscost_recording *recording, const char *id)
{
    const recording_path path = path_of(id);
    size_t size = 0;
    return tlscost_read_file(path.text, recording, sizeof *recording, &size) &&
           size == sizeof *recording;
}

bool tlscost_recording_store(const tlscost_recording *recording, const char *id)
{
    const recording_path path = path_of(id);
    return tlscost_publish_file(path.text, recording, sizeof *recording);
}
