/* Reads the `key=value` fields of a command, and keeps the credentials that the host sends. */
#ifndef TLSCOST_REQUEST_H
#define TLSCOST_REQUEST_H

#include "board.h"
#include "core/scenario.h"

#include <stdint.h>

typedef struct {
    tlscost_scenario scenario; /* for either role */
    uint32_t seed;
    uint32_t time;
    char curve[24];
    char server_name[256];
} tlscost_request;

bool tlscost_has_field(const char *command, const char *key);
bool tlscost_read_number(const char *command, const char *key, uint32_t *number);
/* False unless the field lists exactly so many. */
bool tlscost_read_numbers(const char *command, const char *key, uint32_t *numbers, int count);
/* False if the field is too long. One that is absent leaves `word` as it is. */
bool tlscost_read_word(const char *command, const char *key, char *word, size_t capacity);

/* Each returns NULL, or one word for why the command is refused. */
const char *tlscost_load_credentials(const char *command, tlscost_store store);
const char *tlscost_read_request(const char *command, tlscost_store store,
                                 tlscost_request *request);

#endif
