#include "scenario.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_NUMBER 65535U

enum { PROTOCOL, RESUME, CLIENT_AUTH, KEY_EXCHANGE, MTU, CONNECTION_ID, FRAGMENT, RESTART, GROUP };

const char *const TLSCOST_SETTINGS[] = {
    "protocol",      "resume",       "client-auth", "key-exchange", "mtu",
    "connection-id", "max-fragment", "restartable", "group",        NULL};

/* `choices` has a space after each word. */
static bool choose(unsigned *chosen, const char *choices, const char *value, size_t length)
{
    for (*chosen = 0; *choices != '\0'; choices += strcspn(choices, " ") + 1, ++*chosen) {
        if (strcspn(choices, " ") == length && strncmp(choices, value, length) == 0) {
            return true;
        }
    }
    return false;
}

static bool read_number(unsigned *number, unsigned most, const char *value, size_t length)
{
    if (length == 0 || length >= sizeof "65535" || strspn(value, "0123456789") != length) {
        return false;
    }
    *number = (unsigned)strtoul(value, NULL, 10);
    return *number <= most;
}

static bool is_fragment_size(unsigned bytes)
{
    return bytes == 0 || (bytes >= 512 && (bytes & (bytes - 1)) == 0);
}

bool tlscost_variant_set(tlscost_variant *variant, const char *name, const char *value)
{
    const size_t length = strcspn(value, " ");
    size_t setting = 0;
    while (TLSCOST_SETTINGS[setting] != NULL && strcmp(TLSCOST_SETTINGS[setting], name) != 0) {
        setting++;
    }
    switch (setting) {
    case PROTOCOL:
        return choose(&variant->protocol, "tls1.2 tls1.3 dtls1.2 dtls1.3 ", value, length);
    case RESUME:
        return choose(&variant->resume, "none id ticket ", value, length);
    case CLIENT_AUTH:
        return choose(&variant->client_auth, "no yes ", value, length);
    case KEY_EXCHANGE:
        return choose(&variant->key_exchange, "ECDHE-ECDSA ECDHE-RSA ECDHE-PSK PSK ", value,
                      length);
    case MTU:
        return read_number(&variant->mtu_bytes, LARGEST_NUMBER, value, length);
    case CONNECTION_ID:
        return read_number(&variant->connection_id_bytes, TLSCOST_MAX_CONNECTION_ID_BYTES, value,
                           length);
    case FRAGMENT:
        return read_number(&variant->max_fragment_bytes, 4096, value, length) &&
               is_fragment_size(variant->max_fragment_bytes);
    case RESTART:
        return read_number(&variant->restart_operations, LARGEST_NUMBER, value, length);
    case GROUP:
        if (length >= sizeof variant->group) {
            return false;
        }
        memset(variant->group, 0, sizeof variant->group);
        memcpy(variant->group, value, length);
        return true;
    default:
        return false;
    }
}
