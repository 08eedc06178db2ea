/* What one peer is asked to do. */
#ifndef TLSCOST_SCENARIO_H
#define TLSCOST_SCENARIO_H

#include "variant.h"

#include <stdbool.h>
#include <stddef.h>

#define TLSCOST_SERVER_NAME "localhost"
#define TLSCOST_PSK_IDENTITY "tlscost"
#define TLSCOST_MAX_TRANSFERS 16

typedef enum { TLSCOST_CLIENT, TLSCOST_SERVER } tlscost_role;
typedef enum { TLSCOST_KEY_NONE, TLSCOST_KEY_RSA, TLSCOST_KEY_EC } tlscost_key_type;

/* For PEM, the size includes a closing NUL. */
typedef struct {
    const unsigned char *data;
    size_t size;
} tlscost_bytes;

/* What one peer shows, and what the other one checks that against. */
typedef struct {
    tlscost_bytes ca;
    tlscost_bytes certificate;
    tlscost_bytes key;
} tlscost_identity;

/* After the payload the client sends this many bytes more, and each size is billed apart. */
typedef struct {
    unsigned count;
    size_t sizes[TLSCOST_MAX_TRANSFERS];
} tlscost_transfers;

/* A client of a user's server takes what that chooses, and whatever it replies. */
typedef struct {
    const int *suites;            /* those on offer, and then 0 */
    const unsigned char *request; /* of `payload_bytes` */
    unsigned char reply_start[64];
} tlscost_guest;

typedef struct {
    tlscost_role role;
    int suite_id;
    tlscost_variant variant;
    size_t payload_bytes;
    tlscost_transfers transfers;
    /* The level: of the keys, and of the group unless the variant names one. A size of 0 means
     * that the keys are the user's own, and may be of any curve or size. */
    const char *curve;
    size_t modulus_bits;
    const char *server_name;
    tlscost_identity identities[2]; /* by role */
    tlscost_bytes dh_group;
    tlscost_bytes psk;
    tlscost_guest *guest; /* NULL where both peers are the harness's */
} tlscost_scenario;

/* The credentials and groups that a key exchange uses. A client's key is of the CA's type. */
typedef struct {
    tlscost_key_type ca;
    tlscost_key_type key;
    bool psk;
    bool dh;
    bool ecdh;
} tlscost_needs;

static inline bool tlscost_is_tls13_suite(int suite_id)
{
    return suite_id >> 8 == 0x13;
}

/* False if this build of mbedTLS cannot run the suite. `variant` may be NULL. */
bool tlscost_suite_needs(int suite_id, const tlscost_variant *variant, tlscost_needs *needs);

#endif
