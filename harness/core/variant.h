/* How a suite is used: protocol, resumption, client authentication, group and the link's settings.
 * All zeroes is a full TLS 1.2 handshake in the level's group. */
#ifndef TLSCOST_VARIANT_H
#define TLSCOST_VARIANT_H

#include <stdbool.h>
#include <stddef.h>

#define TLSCOST_MAX_CONNECTION_ID_BYTES 32U

enum { TLSCOST_TLS12, TLSCOST_TLS13, TLSCOST_DTLS12 };
enum { TLSCOST_RESUME_NONE, TLSCOST_RESUME_ID, TLSCOST_RESUME_TICKET };
/* A suite of TLS 1.3 names no key exchange, so the variant does. */
enum { TLSCOST_ECDHE_ECDSA, TLSCOST_ECDHE_RSA, TLSCOST_ECDHE_PSK, TLSCOST_PSK };

typedef struct {
    unsigned protocol;
    unsigned resume;
    unsigned client_auth;
    unsigned key_exchange;
    unsigned mtu_bytes;
    unsigned connection_id_bytes;
    unsigned max_fragment_bytes;
    unsigned restart_operations;
    char group[sizeof "brainpoolP256r1"];
} tlscost_variant;

/* The names of the settings, and then NULL. They are flags on the host, and fields on a device. */
extern const char *const TLSCOST_SETTINGS[];

/* False unless `name` is a setting, and `value` one of its values. A space ends the value. */
bool tlscost_variant_set(tlscost_variant *variant, const char *name, const char *value);

#endif
