/* What one peer is asked to do. */
#ifndef TLSCOST_SCENARIO_H
#define TLSCOST_SCENARIO_H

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

/* After the payload the client sends this many bytes more, and each size is billed apart. */
typedef struct {
    unsigned count;
    size_t sizes[TLSCOST_MAX_TRANSFERS];
} tlscost_transfers;

typedef struct {
    tlscost_role role;
    int suite_id;
    size_t payload_bytes;
    tlscost_transfers transfers;
    const char *curve;
    size_t modulus_bits; /* of the server's RSA key and of the DH group */
    const char *server_name;
    tlscost_bytes ca;
    tlscost_bytes certificate;
    tlscost_bytes key;
    tlscost_bytes dh_group;
    tlscost_bytes psk;
} tlscost_scenario;

/* The credentials and groups that a suite's key exchange uses. */
typedef struct {
    tlscost_key_type ca;
    tlscost_key_type key;
    bool psk;
    bool dh;
    bool ecdh;
} tlscost_needs;

/* False if this build of mbedTLS cannot run the suite. */
bool tlscost_suite_needs(int suite_id, tlscost_needs *needs);

#endif
