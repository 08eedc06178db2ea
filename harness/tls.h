/* All that the harness asks of a TLS library, in none of that library's types or error codes.
 *
 * A folder such as mbedtls/ defines the five tables at the end of their sections below. A program
 * links only those that it needs. */
#ifndef TLSCOST_TLS_H
#define TLSCOST_TLS_H

#include "core/port.h"
#include "core/scenario.h"

#include <stdint.h>
#include <time.h>

/* The library itself, for every program. */

typedef struct {
    const char *name; /* for messages */
    const char *version;
    /* Writes ` NAME=value` for each option that moves a cost, with a dash for one that is unset.
     * A build by an SDK can tell them in no other way. */
    void (*list_options)(char *text, size_t capacity);
    /* The first zeroes its block, as calloc does, unless TLSCOST_LIBRARY_USES_MALLOC is set. */
    void (*use_allocator)(void *(*allocate)(size_t count, size_t size), void (*release)(void *));
    /* Without `uptime_ms`, no time passes. */
    void (*use_clock)(time_t (*date)(time_t *copy), uint64_t (*uptime_ms)(void));
} tlscost_library;

extern const tlscost_library tlscost_linked_library;

/* Connections. */

/* A result is 0, a count of bytes, one of the port's (port.h), or one of these. */
enum {
    TLSCOST_CLOSE_NOTIFY = TLSCOST_CONNECTION_RESET - 1,
    TLSCOST_GOT_TICKET = TLSCOST_CONNECTION_RESET - 2, /* from `read`, in place of data */
    TLSCOST_LIBRARY_ERROR = TLSCOST_CONNECTION_RESET - 3
};

/* What a handshake agreed on. It is read from the library, and never copied from the scenario. */
typedef struct {
    bool is_complete; /* until then, the rest means nothing */
    int suite_id;
    const char *protocol;
    bool resumed;
    const char *curve; /* of the key agreement, or "none" */
    size_t dh_bits;
    size_t key_bits[2]; /* of the certificate that each role showed */
    bool encrypt_then_mac;
    size_t connection_id_bytes;
    size_t record_bytes;  /* the most data that one record may carry */
    size_t context_bytes; /* of structs that an application places, which no meter sees */
} tlscost_negotiated;

/* Why a certificate was refused, in mbedTLS's bits. A library may set others too. */
enum {
    TLSCOST_EXPIRED = 0x01,
    TLSCOST_WRONG_NAME = 0x04,
    TLSCOST_NOT_TRUSTED = 0x08,
    TLSCOST_NOT_YET_VALID = 0x200
};

typedef struct {
    char words[200];
    char code[12];
    char certificate_faults[300]; /* after a space, or empty */
    uint32_t certificate_flags;   /* the same as bits, for the profiler to read */
    unsigned alert;               /* a fatal one from the other peer, or 0 */
    const char *small_buffer;     /* a buffer of this build that a message did not fit, or NULL */
} tlscost_failure;

typedef struct tlscost_connection tlscost_connection;

/* Calls `work`, and returns the address of the last probed function that it entered, or 0. */
typedef uintptr_t (*tlscost_trace_fn)(tlscost_work_fn work);

typedef struct {
    const tlscost_library *library;
    /* The most data in one record, where the other peer's build has a small input buffer. */
    size_t most_bytes_sent;

    /* Fills the tables that are built once per boot, so that no connection pays for them. */
    bool (*prepare)(void);
    /* What all connections share, such as a store of keys. The first allocates it early, and may
     * be left out. The second frees it, once no connection is left. */
    void (*open_shared)(const tlscost_scenario *scenario);
    void (*close_shared)(void);

    /* Suites go by IANA's ids. The list ends with 0. */
    const int *(*suites)(void);
    const char *(*suite_name)(int id);
    int (*find_suite)(const char *name); /* in IANA's spelling or its own; else 0 */
    /* False if the build cannot run the suite. `variant` may be NULL. */
    bool (*suite_needs)(int id, const tlscost_variant *variant, tlscost_needs *needs);
    size_t (*curve_bits)(const char *name);
    /* NULL, or the first thing that the scenario asks for and the build does not have. */
    const char *(*unsupported)(const tlscost_scenario *scenario);

    /* A device names its probed functions itself; NULL is for any other address. The first learns
     * where the static ones are, and needs a heap. */
    void (*locate_functions)(tlscost_trace_fn trace);
    const char *(*function_name)(uintptr_t address);

    /* There is one connection for each role. It copies `port` and `meter`, keeps the two other
     * pointers, and allocates nothing yet. */
    tlscost_connection *(*open)(const tlscost_scenario *scenario, const tlscost_port *port,
                                const tlscost_meter *meter, tlscost_negotiated *negotiated);
    void (*close)(tlscost_connection *connection);

    /* These five give the meter the library's own work, as `region`, and nothing else. Callgrind
     * leaves out the own cost of a function named `tlscost_glue_*`. The port is called from one
     * named `tlscost_unbilled_*`, with the meter paused. */
    int (*set_up)(tlscost_connection *connection, unsigned region);
    /* 0 ends a step, and after WANT_READ or WANT_WRITE the same one goes on. A library without
     * steps of its own ends one wherever it would wait for the other peer. */
    int (*step)(tlscost_connection *connection, unsigned region);
    /* Both move at most one record, and return its count of bytes. */
    int (*write)(tlscost_connection *connection, unsigned region, unsigned char *data, size_t size);
    int (*read)(tlscost_connection *connection, unsigned region, unsigned char *data, size_t size);
    /* Parses and verifies again one certificate of the chain that the server sent. */
    int (*check_certificate)(tlscost_connection *connection, unsigned region, unsigned index);

    /* Of a step that has ended or is under way, from 0. Several may have the same name. */
    const char *(*step_name)(const tlscost_connection *connection, unsigned step);
    /* In DER, from the leaf at 0. Empty beyond the last. */
    tlscost_bytes (*peer_certificate)(const tlscost_connection *connection, unsigned index);
    size_t (*unread_bytes)(const tlscost_connection *connection); /* of the last record */
    /* For the last result, which may also be the port's, or one of the harness's own checks. */
    void (*explain)(const tlscost_connection *connection, int result, tlscost_failure *failure);
    /* Outside any region. The other peer may have gone already, so it cannot fail. */
    void (*send_close_notify)(tlscost_connection *connection);

    /* To resume, a client keeps its session. Each peer then reopens its connection, which frees
     * all but that session, or a server's cache or ticket keys, and sets it up again. */
    int (*keep_session)(tlscost_connection *connection, bool *has_ticket);
    void (*reopen)(tlscost_connection *connection);
} tlscost_tls;

/* A device may link a second build for one role, in an object whose only global symbol is this
 * table under another name. */
extern const tlscost_tls tlscost_linked_tls;

/* What a client of a user's server adds to that, for the host's programs. */

typedef struct {
    /* NULL, or the option of the build that stands in the way of this client's offers. */
    const char *(*lacks)(const tlscost_remote_client *remote);
    /* In place of the usual one. It also offers the protocols, and the key under its identity. */
    int (*set_up)(tlscost_connection *connection, unsigned region);
    const char *(*chosen_protocol)(const tlscost_connection *connection); /* by ALPN, or NULL */
} tlscost_remote_tls;

extern const tlscost_remote_tls tlscost_linked_remote_tls;

/* Memoised calls, for the host's counted programs: the long computations that many test cases
 * repeat. The library catches them, and turns their arguments and results into bytes. */

typedef struct {
    size_t size;
    unsigned char bytes[16384];
} tlscost_call_state;

/* The start of a struct in which the library keeps the arguments. */
typedef struct {
    const char *family;       /* "power", "inverse" or "curve" */
    tlscost_random_fn random; /* NULL if it has no generator */
    void *random_context;
    uintptr_t caller_stack;
    size_t frame_bytes; /* the stack that `compute` holds, which a direct call would not */
} tlscost_memoised_call;

/* A handler returns 0, this, or unread what `compute` or `random` returned. */
#define TLSCOST_CALL_FAILED 1

/* A library that memoises nothing needs only an `intercept` that does nothing. */
typedef struct {
    /* Sends calls to `handler`, but not those that it makes itself. NULL lets all through. */
    void (*intercept)(tlscost_work_fn handler);
    tlscost_work_fn compute;
    /* These fail if the state does not fit, or memory runs out. */
    bool (*save_inputs)(const tlscost_memoised_call *call, tlscost_call_state *state);
    bool (*save_outputs)(const tlscost_memoised_call *call, tlscost_call_state *state);
    bool (*restore_outputs)(const tlscost_memoised_call *call, const tlscost_call_state *state);
    /* Outside its connection, until the next one. `random` replaces a generator that it had. */
    tlscost_memoised_call *(*rebuild)(const tlscost_call_state *inputs, tlscost_random_fn random);
} tlscost_memoiser;

extern const tlscost_memoiser tlscost_linked_memoiser;

/* For the primitives, whose operations the library defines through primitives/algorithm.h. */

/* The build points an algorithm's calls of the C library's allocator here, at the library's. */
void *tlscost_calloc(size_t count, size_t size);
void *tlscost_malloc(size_t size);
void tlscost_free(void *memory);

/* The generator that the operations draw from. `release` follows `seed`, even after a failure. */
typedef struct {
    void *state;
    bool (*seed)(tlscost_random_fn entropy, void *context);
    tlscost_random_fn draw;
    void (*release)(void);
} tlscost_drbg;

extern const tlscost_drbg tlscost_linked_drbg;

#endif
