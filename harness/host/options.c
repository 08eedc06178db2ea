#include "options.h"

#include "core/seeded.h"
#include "tls.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_PORT 4433
#define MAX_PAYLOAD_BYTES (UINT64_C(16) * 1024 * 1024)

#define SHARED_USAGE                                                                               \
    "  SUITE              an id (49195, 0xC02B), or a name as IANA or --list spells it\n"          \
    "  BYTES              payload in each direction (a to z, over and over); the same on both "    \
    "sides\n"                                                                                      \
    "  --credentials DIR  the folder of keys that `tlscost build` prints\n"                        \
    "  --level LEVEL      low, normal (default), high or very-high\n"                              \
    "  --protocol P       tls1.2 (default), tls1.3, or dtls1.2 or dtls1.3 over UDP\n"              \
    "  --key-exchange K   for TLS 1.3: ECDHE-ECDSA (default), ECDHE-RSA, ECDHE-PSK or PSK\n"       \
    "  --group G          x25519, X25519MLKEM768 and so on; default: the level's\n"                \
    "  --resume R         id or ticket: connect twice, and report the second connection\n"         \
    "  --client-auth yes  the client shows a certificate too\n"                                    \
    "  --mtu N, --connection-id N, --max-fragment N, --restartable N   as for `tlscost run`\n"     \
    "  --list             print the suites of this build, and nothing else\n"

const char *tlscost_usage(tlscost_role role)
{
    if (role == TLSCOST_CLIENT) {
        return "usage: client SUITE BYTES [options]\n" SHARED_USAGE
               "  --port N           connect to this port of 127.0.0.1 (default 4433)\n"
               "  --name NAME        the name that the certificate must hold (default localhost)\n";
    }
    return "usage: server SUITE BYTES [options]\n" SHARED_USAGE
           "  --port N           listen on this port of 127.0.0.1 (default 4433; 0 picks one)\n";
}

static bool refuse(const char *problem, const char *word)
{
    (void)fprintf(stderr, "error: %s: %s\n", problem, word);
    return false;
}

static bool parse_number(const char *text, uint64_t limit, uint64_t *number)
{
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*text) && *end == '\0' && errno == 0 && *number <= limit;
}

static bool parse_suite(const char *text, int *suite_id)
{
    uint64_t number = 0;
    if (parse_number(text, UINT16_MAX, &number)) {
        *suite_id = (int)number;
        return true;
    }
    *suite_id = tlscost_linked_tls.find_suite(text);
    return *suite_id != 0 || refuse("no such suite in this build (see --list)", text);
}

static bool parse_transfers(const char *text, tlscost_transfers *transfers)
{
    for (const char *rest = text; *rest != '\0'; rest += *rest == ',') {
        char *end = NULL;
        const uint64_t size = strtoull(rest, &end, 10);
        if (end == rest || size > MAX_PAYLOAD_BYTES || transfers->count == TLSCOST_MAX_TRANSFERS) {
            return refuse("not a short list of sizes", text);
        }
        transfers->sizes[transfers->count++] = (size_t)size;
        rest = end;
    }
    return true;
}

static bool parse_flag(tlscost_options *options, const char *flag, const char *value,
                       bool from_profiler)
{
    const struct {
        const char *flag;
        const char **value;
        bool allowed;
    } texts[] = {
        {"--credentials", &options->credentials, true},
        {"--level", &options->level, true},
        {"--name", &options->server_name, options->role == TLSCOST_CLIENT || from_profiler},
        {"--job", &options->job, from_profiler},
        {"--calls", &options->calls, from_profiler},
        {"--events", &options->events, from_profiler},
        {"--address", &options->address, from_profiler && options->role == TLSCOST_CLIENT},
        {"--key-curve", &options->key_curve, from_profiler},
        {"--offer", &options->offer, from_profiler},
    };
    if (value == NULL) {
        return refuse("unknown option, or one without its value", flag);
    }
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        if (texts[i].allowed && strcmp(flag, texts[i].flag) == 0) {
            *texts[i].value = value;
            return true;
        }
    }
    for (const char *const *setting = TLSCOST_SETTINGS; *setting != NULL; setting++) {
        if (strcmp(flag + strlen("--"), *setting) == 0) {
            return tlscost_variant_set(&options->variant, *setting, value) || refuse(flag, value);
        }
    }
    if (from_profiler && strcmp(flag, "--time") == 0) {
        return parse_number(value, INT64_MAX, &options->time) || refuse("not a time", value);
    }
    if (from_profiler && strcmp(flag, "--patience") == 0) {
        return parse_number(value, INT32_MAX, &options->patience_ms) || refuse("not a time", value);
    }
    if (strcmp(flag, "--port") == 0) {
        uint64_t port = 0;
        const bool valid = parse_number(value, UINT16_MAX, &port);
        options->port = (uint16_t)port;
        return valid || refuse("a port is a number up to 65535", value);
    }
    if (from_profiler && strcmp(flag, "--seed") == 0) {
        options->seeded = true;
        return parse_number(value, UINT64_MAX, &options->seed) || refuse("not a seed", value);
    }
    if (from_profiler && strcmp(flag, "--transfers") == 0) {
        return parse_transfers(value, &options->transfers);
    }
    return refuse("unknown option", flag);
}

bool tlscost_parse_options(tlscost_options *options, tlscost_role role, char **words,
                           bool from_profiler)
{
    const char *operands[2] = {NULL, NULL};
    size_t operand_count = 0;
    uint64_t payload_bytes = 0;
    *options = (tlscost_options){.role = role,
                                 .level = "normal",
                                 .server_name = TLSCOST_SERVER_NAME,
                                 .port = DEFAULT_PORT,
                                 .connection = -1,
                                 .time = TLSCOST_USUAL_TIME,
                                 .job = "",
                                 .calls = "",
                                 .events = "",
                                 .offer = "",
                                 .key_curve = ""};
    for (; *words != NULL; words++) {
        if (strncmp(*words, "--", 2) == 0) {
            if (!parse_flag(options, words[0], words[1], from_profiler)) {
                return false;
            }
            words++;
        } else if (operand_count < 2) {
            operands[operand_count++] = *words;
        } else {
            return refuse("one argument too many", *words);
        }
    }
    if (options->address != NULL && options->seeded) {
        return refuse("a real server never meets a seed", options->address);
    }
    if (operand_count < 2) {
        /* Some of the profiler's jobs make no connection. */
        return (from_profiler && operand_count == 0) || refuse("missing", "SUITE and BYTES");
    }
    if (!parse_number(operands[1], MAX_PAYLOAD_BYTES, &payload_bytes)) {
        return refuse("BYTES is a number up to 16777216", operands[1]);
    }
    options->payload_bytes = (size_t)payload_bytes;
    return parse_suite(operands[0], &options->suite_id);
}
