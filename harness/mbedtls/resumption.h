/* What outlives a first connection, so that a second one can resume it. */
#ifndef TLSCOST_RESUMPTION_H
#define TLSCOST_RESUMPTION_H

#include "core/scenario.h"
#include "features.h"

#if defined(TLSCOST_CACHES_SESSIONS)
#include <mbedtls/ssl_cache.h>
#endif
#if defined(TLSCOST_ISSUES_TICKETS)
#include <mbedtls/ssl_ticket.h>
#endif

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

/* Turns on the scenario's way to resume, and no other. The generator must outlive `resumption`. */
int tlscost_resumption_configure(tlscost_resumption *resumption, const tlscost_scenario *scenario,
                                 mbedtls_ssl_config *config, tlscost_generator *generator);

/* For a client, at the end of the first connection and before the second one's handshake. */
int tlscost_resumption_keep(tlscost_resumption *resumption, const mbedtls_ssl_context *ssl);
int tlscost_resumption_offer(tlscost_resumption *resumption, mbedtls_ssl_context *ssl);

bool tlscost_resumption_has_ticket(const tlscost_resumption *resumption);

void tlscost_resumption_free(tlscost_resumption *resumption);

#endif
