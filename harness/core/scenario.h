/* What one peer is asked to do. */
#ifndef TLSCOST_SCENARIO_H
#define TLSCOST_SCENARIO_H

#include <stdbool.h>
#include <stddef.h>

#define TLSCOST_SERVER_NAME "localhost"
#define TLSCOST_PSK_IDENTITY "tlscost"
#define TLSCOST_MAX_TRANSFERS 16
#define TLSCOST_MAX_CONNECTION_ID_BYTES 32U
#define TLSCOST_FULL_RECORD_BYTES 16384

typedef enum { TLSCOST_CLIENT, TLSCOST_SERVER } tlscost_role;
typedef enum { TLSCOST_KEY_NONE, TLSCOST_KEY_RSA, TLSCOST_KEY_EC } tlscost_key_type;

enum { TLSCOST_TLS12, TLSCOST_TLS13, TLSCOST_DTLS12, TLSCOST_DTLS13 };
enum { TLSCOST_RESUME_NONE, TLSCOST_RESUME_ID, TLSCOST_RESUME_TICKET };
/* A suite of TLS 1.3 names no key exchange, so the variant does. */
enum { TLSCOST_ECDHE_ECDSA, TLSCOST_ECDHE_RSA, TLSCOST_ECDHE_PSK, TLSCOST_PSK };

/* How a suite is used. All zeroes is a full TLS 1.2 handshake in the level's group. */
typedef struct {
    unsigned protocol;
    unsigned resume;
    unsigned client_auth;
    unsigned key_exchange;
    unsigned mtu_bytes;
    unsigned connection_id_bytes;
    unsigned max_fragment_bytes;
    unsigned restart_operations;
#if defined(TLSCOST_HYBRID_GROUPS)
    char group[sizeof "SecP256r1MLKEM768"];
#else
    char group[sizeof "brainpoolP256r1"]; /* any more would move what lies behind it, and counts */
#endif
} tlscost_variant;

/* The names of the settings, and then NULL. They are flags on the host, and fields on a device. */
extern const char *const TLSCOST_SETTINGS[];

/* False unless `name` is a setting, and `value` one of its values. A space ends the value. */
bool tlscost_variant_set(tlscost_variant *variant, const char *name, const char *value);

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

/* After the payload the client sends this many bytes more, and each size is measured apart. */
typedef struct {
    unsigned count;
    size_t sizes[TLSCOST_MAX_TRANSFERS];
} tlscost_transfers;

/* A client of a user's server takes what that chooses, and whatever it replies. */
typedef struct {
    const int *suites;            /* those on offer, and then 0 */
    const unsigned char *request; /* of `payload_bytes` */
    const char **protocols;       /* those on offer by ALPN, and then NULL */
    tlscost_bytes psk;            /* empty unless a suite on offer needs it */
    tlscost_bytes psk_identity;
    unsigned char reply_start[64];
} tlscost_remote_client;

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
    tlscost_remote_client *remote; /* NULL where both peers are the harness's */
} tlscost_scenario;

/* The credentials and groups that a key exchange uses. A client's key is of the CA's type. */
typedef struct {
    tlscost_key_type ca;
    tlscost_key_type key;
    bool psk;
    bool dh;
    bool ecdh;
} tlscost_needs;

/* Over TCP or in datagrams. */
static inline bool tlscost_is_tls13(const tlscost_variant *variant)
{
    return variant->protocol == TLSCOST_TLS13 || variant->protocol == TLSCOST_DTLS13;
}

static inline bool tlscost_is_dtls(const tlscost_variant *variant)
{
    return variant->protocol >= TLSCOST_DTLS12;
}

static inline bool tlscost_is_tls13_suite(int suite_id)
{
    return suite_id >> 8 == 0x13;
}

static inline const char *tlscost_curve_of(const tlscost_scenario *scenario)
{
    return scenario->variant.group[0] == '\0' ? scenario->curve : scenario->variant.group;
}

/* A client of the user's chain also measures each of its certificates by itself. */
static inline bool tlscost_measures_chain(const tlscost_scenario *scenario)
{
    return scenario->role == TLSCOST_CLIENT && scenario->modulus_bits == 0 &&
           scenario->variant.resume == TLSCOST_RESUME_NONE && scenario->transfers.count == 0;
}

#endif
