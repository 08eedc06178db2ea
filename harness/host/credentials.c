#include "credentials.h"

#include "platform.h"
#include "tls.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FILE_CAPACITY (2 * 1024 * 1024)
#define PSK_BYTES 32U
#define MOST_SUITES 255U
#define MOST_PROTOCOLS 16U

typedef enum {
    LEVEL,
    CA,
    CERTIFICATE,
    KEY,
    DH_GROUP,
    PSK,
    REQUEST,
    PSK_IDENTITY,
    PROTOCOLS,
    FILE_COUNT
} file_slot;

static char contents[FILE_COUNT][FILE_CAPACITY];

static bool load(const tlscost_options *options, const char *name, file_slot slot,
                 tlscost_bytes *bytes)
{
    char path[PATH_MAX];
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    size_t size = 0;
    if (options->credentials != NULL) {
        (void)snprintf(path, sizeof path, "%s/%s/%s", options->credentials, options->level, name);
    } else {
        const bool has_cache = cache != NULL && cache[0] == '/';
        (void)snprintf(path, sizeof path, "%s%s/tlscost/credentials/%s/%s",
                       has_cache ? cache : (home == NULL ? "" : home), has_cache ? "" : "/.cache",
                       options->level, name);
    }
    if (!tlscost_read_file(path, contents[slot], FILE_CAPACITY - 1, &size)) {
        return tlscost_fail("cannot read %s: %s. `tlscost build --levels %s` makes a level's keys",
                            path, strerror(errno), options->level);
    }
    contents[slot][size] = '\0';
    *bytes = (tlscost_bytes){(const unsigned char *)contents[slot], size + 1};
    return true;
}

static bool load_level(tlscost_scenario *scenario, const tlscost_options *options)
{
    tlscost_bytes text;
    if (!load(options, "level.txt", LEVEL, &text)) {
        return false;
    }
    char *space = strchr(contents[LEVEL], ' ');
    if (space == NULL) {
        return tlscost_fail("level.txt must hold a curve and a size, like `secp256r1 2048`");
    }
    *space = '\0';
    scenario->curve = contents[LEVEL];
    scenario->modulus_bits = strtoul(space + 1, NULL, 10);
    return true;
}

/* Arithmetic in place of branches: the key must not train the simulated branch predictor. */
static unsigned hex_value(char digit)
{
    return ((unsigned)digit & 15U) + 9U * ((unsigned)digit >> 6U & 1U);
}

static bool load_psk(tlscost_scenario *scenario, const tlscost_options *options)
{
    char *text = contents[PSK];
    if (!load(options, "psk.hex", PSK, &scenario->psk)) {
        return false;
    }
    if (strspn(text, "0123456789abcdefABCDEF") != (size_t)2 * PSK_BYTES) {
        return tlscost_fail("psk.hex must hold %u hexadecimal digits", 2 * PSK_BYTES);
    }
    for (size_t i = 0; i < PSK_BYTES; i++) {
        text[i] = (char)(hex_value(text[2 * i]) << 4U | hex_value(text[2 * i + 1]));
    }
    scenario->psk.size = PSK_BYTES;
    return true;
}

static const char *name_of(tlscost_key_type type)
{
    return type == TLSCOST_KEY_RSA ? "rsa" : "ec";
}

/* What `owner` shows, if this peer is the owner; else what this peer checks that against. */
static bool load_identity(tlscost_scenario *scenario, const tlscost_options *options,
                          const tlscost_needs *needs, tlscost_role owner)
{
    tlscost_identity *identity = &scenario->identities[owner];
    const bool is_server = owner == TLSCOST_SERVER;
    const char *ca = name_of(needs->ca);
    const char *key = is_server ? name_of(needs->key) : ca;
    const char *role = is_server ? "server" : "client";
    char name[sizeof "server-rsa-by-rsa.crt"];
    if (options->role != owner) {
        (void)snprintf(name, sizeof name, is_server ? "ca-%s.crt" : "client-%s-ca.crt", ca);
        return load(options, name, CA, &identity->ca);
    }
    (void)snprintf(name, sizeof name, "%s-%s%s.crt", role, key,
                   strcmp(key, ca) == 0 ? "" : "-by-rsa");
    if (!load(options, name, CERTIFICATE, &identity->certificate)) {
        return false;
    }
    (void)snprintf(name, sizeof name, "%s-%s.key", role, key);
    return load(options, name, KEY, &identity->key);
}

static bool load_certificates(tlscost_scenario *scenario, const tlscost_options *options,
                              const tlscost_needs *needs)
{
    return load_identity(scenario, options, needs, TLSCOST_SERVER) &&
           (!options->variant.client_auth ||
            load_identity(scenario, options, needs, TLSCOST_CLIENT));
}

static bool load_dh_group(tlscost_scenario *scenario, const tlscost_options *options)
{
    const char *group = options->variant.group;
    char name[sizeof options->variant.group + sizeof ".pem"];
    (void)snprintf(name, sizeof name, "%s.pem", *group == '\0' ? "dh" : group);
    return load(options, name, DH_GROUP, &scenario->dh_group);
}

/* Each name in the file ends in a NUL. */
static bool load_protocols(tlscost_remote_client *remote, const tlscost_options *options)
{
    static const char *protocols[MOST_PROTOCOLS + 1];
    size_t count = 0;
    tlscost_bytes names;
    if (!load(options, "alpn", PROTOCOLS, &names)) {
        return false;
    }
    for (const char *name = contents[PROTOCOLS]; *name != '\0' && count < MOST_PROTOCOLS;
         name += strlen(name) + 1) {
        protocols[count++] = name;
    }
    protocols[count] = NULL;
    remote->protocols = protocols;
    return true;
}

/* The user's key comes as a file, so that no job or command line holds it. */
static bool load_users_psk(tlscost_remote_client *remote, const tlscost_options *options)
{
    tlscost_needs needs = {0};
    for (const int *id = remote->suites; *id != 0 && !needs.psk; id++) {
        (void)tlscost_linked_tls.suite_needs(*id, &options->variant, &needs);
    }
    if (!needs.psk) {
        return true;
    }
    if (!load(options, "psk", PSK, &remote->psk) ||
        !load(options, "psk-identity", PSK_IDENTITY, &remote->psk_identity)) {
        return false;
    }
    /* Neither is PEM, so the closing NUL is no part of it. */
    remote->psk.size--;
    remote->psk_identity.size--;
    return true;
}

bool tlscost_load_remote_client(tlscost_remote_client *remote, const tlscost_options *options)
{
    static int suites[MOST_SUITES + 1];
    size_t count = 0;
    tlscost_bytes request = {NULL, 0};
    for (char *rest = (char *)options->offer; *rest != '\0' && count < MOST_SUITES;
         rest += *rest == ',') {
        suites[count++] = (int)strtol(rest, &rest, 10);
    }
    suites[count] = 0;
    if (!load(options, "request", REQUEST, &request)) {
        return false;
    }
    *remote = (tlscost_remote_client){.suites = suites, .request = request.data};
    if (request.size != options->payload_bytes + 1) {
        return tlscost_fail("the request has another size than BYTES");
    }
    return load_protocols(remote, options) && load_users_psk(remote, options);
}

bool tlscost_load_scenario(tlscost_scenario *scenario, const tlscost_options *options)
{
    /* A suite that the build lacks needs nothing, and the peer reports it. */
    tlscost_needs needs = {0};
    (void)tlscost_linked_tls.suite_needs(options->suite_id, &options->variant, &needs);
    *scenario = (tlscost_scenario){.role = options->role,
                                   .suite_id = options->suite_id,
                                   .variant = options->variant,
                                   .payload_bytes = options->payload_bytes,
                                   .transfers = options->transfers,
                                   .server_name = options->server_name};
    const bool needs_group = needs.dh && options->role == TLSCOST_SERVER;
    const bool needs_levels_psk = needs.psk && options->address == NULL;
    return load_level(scenario, options) && (!needs_levels_psk || load_psk(scenario, options)) &&
           (needs.ca == TLSCOST_KEY_NONE || load_certificates(scenario, options, &needs)) &&
           (!needs_group || load_dh_group(scenario, options));
}
