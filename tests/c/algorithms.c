/* Each line names an operation, and then gives its key, nonce, associated data and input, each as
 * an x and then hexadecimal digits. Each buffer is no larger than needed, for the sanitizers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "primitives/algorithm.h"

/* The test writes this list, which ends in NULL. */
extern const tlscost_operation *const OPERATIONS[];

static unsigned char *read_bytes(tlscost_data *data)
{
    static char word[4096];
    if (scanf("%4095s", word) != 1) {
        return NULL;
    }
    const size_t size = strlen(word) / 2;
    unsigned char *bytes = calloc(size + (size == 0), 1);
    for (size_t i = 0; bytes != NULL && i < size; i++) {
        const char digits[] = {word[1 + 2 * i], word[2 + 2 * i], '\0'};
        bytes[i] = (unsigned char)strtoul(digits, NULL, 16);
    }
    *data = (tlscost_data){bytes, size};
    return bytes;
}

static void run(const tlscost_operation *operation)
{
    tlscost_call call = {0};
    unsigned char *fields[4];
    fields[0] = read_bytes(&call.key);
    fields[1] = read_bytes(&call.nonce);
    fields[2] = read_bytes(&call.associated);
    fields[3] = read_bytes(&call.input);
    void *state = calloc(operation->state_bytes + (operation->state_bytes == 0), 1);
    call.output = calloc(call.input.size + 64, 1);
    const tlscost_step prepare = operation->code->prepare;
    const int refused = state == NULL || call.output == NULL ||
                        (prepare != NULL && prepare(state, &call) != 0) ||
                        operation->code->run(state, &call) != 0;
    printf("%s", refused ? "refused" : "x");
    for (size_t i = 0; !refused && i < call.output_size; i++) {
        printf("%02x", call.output[i]);
    }
    printf("\n");
    for (size_t i = 0; i < 4; i++) {
        free(fields[i]);
    }
    free(call.output);
    free(state);
}

int main(void)
{
    char name[64];
    while (scanf("%63s", name) == 1) {
        for (const tlscost_operation *const *each = OPERATIONS; *each != NULL; each++) {
            if (strcmp((*each)->name, name) == 0) {
                run(*each);
            }
        }
    }
    return 0;
}
