/* The arguments of one job, from the command line or from the profiler. */
#ifndef TLSCOST_OPTIONS_H
#define TLSCOST_OPTIONS_H

#include "core/scenario.h"

#include <stdint.h>

typedef struct {
    tlscost_role role;
    int suite_id;
    tlscost_variant variant;
    size_t payload_bytes;
    const char *credentials;
    const char *level;
    const char *server_name;
    uint16_t port;

    /* Only the profiler sets these, so a seeded generator never meets a TCP connection. */
    int connection; /* its end of a socket pair, or -1 */
    bool seeded;
    uint64_t seed;
    uint64_t time; /* at which the clock of a seeded run stands */
    tlscost_transfers transfers;
    const char *job;
    const char *calls;  /* comma-separated ids of recorded calls */
    const char *events; /* comma-separated PAPI events */

    /* For a user's server, and never with a seed. */
    const char *address;
    const char *offer;     /* comma-separated ids of suites */
    const char *key_curve; /* of its certificate, which TLS 1.2 must offer beside the group */
    uint64_t patience_ms;
} tlscost_options;

/* `words` ends with NULL. Bad input is reported on standard error. */
bool tlscost_parse_options(tlscost_options *options, tlscost_role role, char **words,
                           bool from_profiler);

const char *tlscost_usage(tlscost_role role);

#endif
