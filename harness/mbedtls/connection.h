/* A connection on mbedTLS, and what the files of this folder share. */
#ifndef TLSCOST_MBEDTLS_CONNECTION_H
#define TLSCOST_MBEDTLS_CONNECTION_H

#include "features.h"

#if defined(TLSCOST_CACHES_SESSIONS)
#include <mbedtls/ssl_cache.h>
#endif
#if defined(TLSCOST_ISSUES_TICKETS)
#include <mbedtls/ssl_ticket.h>
#endif
#if defined(TLSCOST_SETS_COOKIES)
#include <mbedtls/ssl_cookie.h>
#endif

/* A leaf, mbedTLS's usual limit of intermediates, and a root. */
#define TLSCOST_MAX_PATH 10

/* What outlives a first connection, so that a second one can resume it. */
typedef struct {
    enum {
        TLSCOST_KEEPS_NOTHING,
        TLSCOST_KEEPS_SESSION,
        TLSCOST_KEEPS_CACHE,
        TLSCOST_KEEPS_TICKET_KEYS
    } kept;
    union {
        mbedtls_ssl_session session;
#if defined(TLSCOST_CACHES_SESSIONS)
        mbedtls_ssl_cache_context cache;
#endif
#if defined(TLSCOST_ISSUES_TICKETS)
        mbedtls_ssl_ticket_context ticket_keys;
#endif
    } as;
} tlscost_resumption;

/* Aligned as the device's heap is, so that memset costs the same wherever it lies. */
struct __attribute__((aligned(16))) tlscost_connection {
    mbedtls_ssl_context ssl;
    mbedtls_ssl_config config;
    tlscost_generator generator;
    mbedtls_x509_crt ca;
    mbedtls_x509_crt certificate;
    mbedtls_x509_crt_profile profile;
    mbedtls_pk_context key;
    tlscost_curve_list curves;
    int suites[2];
    tlscost_resumption resumption;
#if defined(TLSCOST_SETS_COOKIES)
    mbedtls_ssl_cookie_ctx cookies;
#endif

    const tlscost_scenario *scenario;
    tlscost_needs needs;
    const mbedtls_ecp_curve_info *curve; /* of the key agreement */
    const mbedtls_ecp_curve_info *key_curve;
    tlscost_port port;
    tlscost_meter meter;
    tlscost_negotiated *negotiated;
    unsigned char *data; /* of the read or write under way */
    size_t size;
    int error;                                      /* behind the last TLSCOST_LIBRARY_ERROR */
    const mbedtls_x509_crt *path[TLSCOST_MAX_PATH]; /* from the leaf to the trusted root */
    unsigned step_count;
    unsigned char step_states[TLSCOST_MAX_REGIONS];
};

/* tls.c. Gives the meter `work`, which calls tlscost_set_up. The result is one of tls.h. */
int tlscost_measure_set_up(tlscost_connection *self, unsigned region, tlscost_work_fn work);

/* Every `int` below is 0 or an error of mbedTLS. */

/* setup.c. Neither of the first two touches `resumption`. */
void tlscost_connection_init(tlscost_connection *self);
void tlscost_connection_free(tlscost_connection *self);
int tlscost_set_up(void *connection);
/* mbedTLS's way to the port, with no meter. */
int tlscost_port_send(void *connection, const unsigned char *data, size_t size);
int tlscost_port_receive(void *connection, unsigned char *data, size_t size);
/* What mbedTLS calls each negative result of tls.h, but the last. */
extern const short TLSCOST_ERROR_OF[-TLSCOST_LIBRARY_ERROR];

/* datagrams.c. Stages of the set-up, before and after the context is created. TLS skips both. */
int tlscost_datagrams_configure(tlscost_connection *self);
int tlscost_datagrams_attach(tlscost_connection *self);
/* A server that has sent its cookie forgets the client, and waits for a second ClientHello. */
int tlscost_datagrams_start_over(tlscost_connection *self);

/* resumption.c. The first turns on the scenario's kind of resumption, and no other. */
int tlscost_resumption_configure(tlscost_connection *self);
/* For a client, at the end of the first connection and before the second one's handshake. */
int tlscost_resumption_keep(tlscost_connection *self);
int tlscost_resumption_offer(tlscost_connection *self);
void tlscost_resumption_free(tlscost_resumption *resumption);

/* chain.c. During the set-up, the first has the handshake tell which certificate signed which. */
void tlscost_chain_watch(tlscost_connection *self);
const mbedtls_x509_crt *tlscost_chain_at(const tlscost_connection *self, unsigned index);
int tlscost_chain_check(tlscost_connection *self, unsigned region, unsigned index);

/* psa_state.c. PSA, which TLS 1.3 and all of 4.x compute with, keeps its keys and its generator in
 * global state. In a build without it, these do nothing. */
bool tlscost_uses_psa(const tlscost_scenario *scenario);
/* PSA's random bytes are the running peer's, and so are as seeded, or as real, as those. */
void tlscost_psa_draw_from(tlscost_generator *generator);
int tlscost_psa_start(void);
void tlscost_psa_make_store(const tlscost_scenario *scenario);
void tlscost_psa_stop(void);

/* negotiated.c. After each step, since the last one frees the handshake's state. */
void tlscost_note_negotiated(tlscost_connection *self);

/* installed.c. At the start of each set-up, and in the place of reading the handshake's state. */
void tlscost_installed_begin(const tlscost_connection *self);
void tlscost_installed_note_step(const tlscost_connection *self);

/* unsupported.c. After a step has failed: the record buffer that was too small for it, or NULL. */
const char *tlscost_small_buffer(const mbedtls_ssl_context *ssl, int error);

/* function_names.c. NULL for any other than a probed function with external linkage. */
const char *tlscost_function_name(uintptr_t address);

/* As tlscost_tls describes them. */
const char *tlscost_unsupported(const tlscost_scenario *scenario);
bool tlscost_suite_needs(int suite_id, const tlscost_variant *variant, tlscost_needs *needs);
int tlscost_find_suite(const char *text);
const char *tlscost_step_name(const tlscost_connection *self, unsigned step);

#endif
