/* A connection on wolfSSL, and what the files of this folder share. */
#ifndef TLSCOST_WOLFSSL_CONNECTION_H
#define TLSCOST_WOLFSSL_CONNECTION_H

#include "hooks.h"

#include <wolfssl/error-ssl.h>
#include <wolfssl/internal.h>
#include <wolfssl/ssl.h>

#if defined(HAVE_SESSION_TICKET) && !defined(NO_WOLFSSL_SERVER) &&                                 \
    !defined(WOLFSSL_NO_DEF_TICKET_ENC_CB)
#define TLSCOST_ISSUES_TICKETS
#endif
#if defined(WOLFSSL_TLS13) && (defined(HAVE_SESSION_TICKET) || !defined(NO_PSK))
#define TLSCOST_HAS_TLS13_PSK
#endif

typedef struct {
    const char *name;
    int id;     /* IANA's */
    word32 oid; /* wolfSSL's sum for a curve, and 0 for a hybrid */
    size_t bits;
} tlscost_group;

/* Aligned as the device's heap is. */
struct __attribute__((aligned(16))) tlscost_connection {
    WOLFSSL_CTX *context;
    WOLFSSL *ssl;

    /* What outlives a first connection. A server's cache is wolfSSL's static one. */
    bool is_second;
    WOLFSSL_SESSION *session;
#if defined(TLSCOST_ISSUES_TICKETS)
    TicketEncCbCtx ticket_keys;
#endif

    const tlscost_scenario *scenario;
    tlscost_needs needs;
    const char *suites; /* wolfSSL's names, between colons */
    const tlscost_group *group;
    int groups[WOLFSSL_MAX_GROUP_COUNT];
    int group_count;
    tlscost_bytes psk;
    tlscost_bytes psk_identity;
    const char *psk_suite;
    tlscost_port port;
    tlscost_meter meter;
    tlscost_negotiated *negotiated;

    unsigned char *data; /* of the read or write under way */
    size_t size;
    int port_result;     /* why the port last moved no bytes in the call under way, or 0 */
    int error;           /* behind the last TLSCOST_LIBRARY_ERROR */
    bool has_sent;       /* in the step under way, which then ends where it would read */
    bool told_of_ticket; /* once is enough */
    size_t others_key_bits;
    unsigned step_count;
    const char *step_names[TLSCOST_MAX_REGIONS];
};

static inline bool tlscost_is_client(const tlscost_connection *self)
{
    return self->scenario->role == TLSCOST_CLIENT;
}

/* Most of wolfSSL's functions return 1 for success, and 0 or an error for a failure. */
static inline int tlscost_error_of(int returned)
{
    return returned == WOLFSSL_SUCCESS ? 0 : (returned == 0 ? BAD_FUNC_ARG : returned);
}

/* tls.c. Gives the meter `work`, which calls tlscost_set_up. The result is one of tls.h. */
int tlscost_measure_set_up(tlscost_connection *self, unsigned region, tlscost_work_fn work);

/* setup.c. The first chooses what the second, which is measured, sets up. That one returns 0 or an
 * error of wolfSSL. */
void tlscost_choose_offers(tlscost_connection *self);
int tlscost_set_up(void *connection);
/* These two start and stop the library itself, and do nothing a second time. */
int tlscost_wolfssl_start(void);
void tlscost_wolfssl_stop(void);

/* transport.c. The callbacks for use inside a region, and the one to send outside any. */
void tlscost_attach_port(tlscost_connection *self);
void tlscost_send_unmetered(tlscost_connection *self);
/* Whether a TLS 1.3 client has a ticket that `read` has not yet reported. */
bool tlscost_has_new_ticket(const tlscost_connection *self);

/* chain.c. The first has the handshake tell of the other peer's key and certificates. */
void tlscost_chain_watch(tlscost_connection *self, int verify_mode);
tlscost_bytes tlscost_chain_at(const tlscost_connection *self, unsigned index);
int tlscost_chain_check(tlscost_connection *self, unsigned region, unsigned index);

/* negotiated.c. After the last step. */
void tlscost_note_negotiated(tlscost_connection *self);
size_t tlscost_key_bits(bool is_rsa, int key_bytes);

/* step_names.c. After a step has ended, and before it is counted. */
void tlscost_name_step(tlscost_connection *self);

/* groups.c. Those of this build. The list ends with one that has no name. */
extern const tlscost_group TLSCOST_GROUPS[];
const tlscost_group *tlscost_find_group(const char *name);

/* suites.c. In wolfSSL's own spelling, or NULL. */
const char *tlscost_wolfssl_suite_name(int id);

/* As tlscost_tls describes them. */
const int *tlscost_suites(void);
const char *tlscost_suite_name(int id);
int tlscost_find_suite(const char *text);
bool tlscost_suite_needs(int id, const tlscost_variant *variant, tlscost_needs *needs);
const char *tlscost_unsupported(const tlscost_scenario *scenario);
const char *tlscost_step_name(const tlscost_connection *self, unsigned step);
const char *tlscost_function_name(uintptr_t address);

#endif
