#include "device/frames.h"
#include "device/request.h"
#include "runner.h"

#include <string.h>

const tlscost_operation *tlscost_find_operation(const char *name)
{
    for (size_t i = 0; i < TLSCOST_OPERATION_COUNT; i++) {
        if (TLSCOST_OPERATIONS[i] != NULL && strcmp(TLSCOST_OPERATIONS[i]->name, name) == 0) {
            return TLSCOST_OPERATIONS[i];
        }
    }
    return NULL;
}

const tlscost_operation *tlscost_find_inverse(const tlscost_operation *operation)
{
    for (size_t i = 0; i < TLSCOST_OPERATION_COUNT; i++) {
        const tlscost_operation *other = TLSCOST_OPERATIONS[i];
        if (other != NULL && other->undoes != NULL && strcmp(other->undoes, operation->name) == 0) {
            return other;
        }
    }
    return NULL;
}

void tlscost_list_operations(tlscost_output_fn output)
{
    tlscost_report(output, "program name=primitives");
    for (size_t i = 0; i < TLSCOST_OPERATION_COUNT; i++) {
        if (TLSCOST_OPERATIONS[i] != NULL) {
            tlscost_report(output, "operation name=%s block_bytes=%zu", TLSCOST_OPERATIONS[i]->name,
                           TLSCOST_OPERATIONS[i]->block_bytes);
        }
    }
}

const char *tlscost_read_primitive_request(const char *command, tlscost_store store,
                                           tlscost_primitive_request *request)
{
    char name[64] = "";
    uint32_t key_bytes = 0;
    uint32_t crc = 0;
    if (!tlscost_read_word(command, "operation", name, sizeof name) ||
        !tlscost_read_number(command, "size", &request->size) ||
        !tlscost_read_number(command, "seed", &request->seed) ||
        !tlscost_read_number(command, "samples", &request->samples) ||
        !tlscost_read_number(command, "runs", &request->runs) ||
        !tlscost_read_number(command, "warm", &request->is_warm) ||
        !tlscost_read_number(command, "check", &request->is_checked) ||
        !tlscost_read_number(command, "key", &key_bytes) ||
        !tlscost_read_number(command, "crc", &crc) || request->samples == 0 ||
        request->samples > TLSCOST_MOST_SAMPLES || request->runs == 0) {
        return "malformed";
    }
    request->operation = tlscost_find_operation(name);
    if (request->operation == NULL) {
        return "unknown_operation";
    }
    const size_t block = request->operation->block_bytes;
    if (block == 0 ? request->size != 0 : request->size == 0 || request->size % block != 0) {
        return "wrong_size";
    }
    if (request->size > TLSCOST_MOST_MESSAGE_BYTES || key_bytes > store.size) {
        return "too_large";
    }
    request->key = (tlscost_data){store.bytes, key_bytes};
    return tlscost_crc32(0, store.bytes, key_bytes) == crc ? NULL : "not_loaded";
}
