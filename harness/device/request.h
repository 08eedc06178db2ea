/* Reads the `key=value` fields of a command, and keeps the credentials that the host sends. */
#ifndef TLSCOST_REQUEST_H
#define TLSCOST_REQUEST_H

#include "board.h"
#include "scenario.h"

#include <stdint.h>

typedef struct {
    tlscost_scenario scenario; /* for either role */
    uint32_t seed;
    uint32_t time;
    char curve[24];
    char server_name[256];
} tlscost_request;

bool tlscost_read_number(const char *command, const char *key, uint32_t *number);

/* Each returns NULL, or one word for why the command is refused. */
const char *tlscost_load_credentials(const char *command, tlscost_store store);
const char *tlscost_read_request(const char *command, tlscost_store store,
                                 tlscost_request *request);

#endif
