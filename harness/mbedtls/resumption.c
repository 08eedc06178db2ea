#include "connection.h"

#define TICKET_LIFETIME_S 86400

#if MBEDTLS_VERSION_MAJOR >= 4
#if defined(PSA_WANT_KEY_TYPE_AES) && defined(PSA_WANT_ALG_GCM)
#define TICKET_CIPHER PSA_ALG_GCM, PSA_KEY_TYPE_AES, 128
#elif defined(PSA_WANT_KEY_TYPE_AES) && defined(PSA_WANT_ALG_CCM)
#define TICKET_CIPHER PSA_ALG_CCM, PSA_KEY_TYPE_AES, 128
#else
#define TICKET_CIPHER PSA_ALG_CHACHA20_POLY1305, PSA_KEY_TYPE_CHACHA20, 256
#endif
#elif defined(MBEDTLS_AES_C) && defined(MBEDTLS_GCM_C)
#define TICKET_CIPHER MBEDTLS_CIPHER_AES_128_GCM
#elif defined(MBEDTLS_AES_C) && defined(MBEDTLS_CCM_C)
#define TICKET_CIPHER MBEDTLS_CIPHER_AES_128_CCM
#else
#define TICKET_CIPHER MBEDTLS_CIPHER_CHACHA20_POLY1305
#endif

#if defined(TLSCOST_TAKES_TICKETS)
static void ask_for_tickets(mbedtls_ssl_config *config, bool wanted)
{
    mbedtls_ssl_conf_session_tickets(config, wanted ? MBEDTLS_SSL_SESSION_TICKETS_ENABLED
                                                    : MBEDTLS_SSL_SESSION_TICKETS_DISABLED);
#if defined(TLSCOST_HAS_TLS13) && MBEDTLS_VERSION_MAJOR < 4
    mbedtls_ssl_conf_tls13_enable_signal_new_session_tickets(
        config, wanted ? MBEDTLS_SSL_TLS1_3_SIGNAL_NEW_SESSION_TICKETS_ENABLED
                       : MBEDTLS_SSL_TLS1_3_SIGNAL_NEW_SESSION_TICKETS_DISABLED);
#endif
}
#endif

#if defined(TLSCOST_CACHES_SESSIONS)
static void cache_sessions(tlscost_resumption *resumption, mbedtls_ssl_config *config)
{
    if (resumption->kept == TLSCOST_KEEPS_NOTHING) {
        resumption->kept = TLSCOST_KEEPS_CACHE;
        mbedtls_ssl_cache_init(&resumption->as.cache);
    }
    mbedtls_ssl_conf_session_cache(config, &resumption->as.cache, mbedtls_ssl_cache_get,
                                   mbedtls_ssl_cache_set);
}
#endif

#if defined(TLSCOST_ISSUES_TICKETS)
static int issue_tickets(tlscost_resumption *resumption, mbedtls_ssl_config *config,
                         tlscost_generator *generator)
{
    mbedtls_ssl_ticket_context *keys = &resumption->as.ticket_keys;
    mbedtls_ssl_conf_session_tickets_cb(config, mbedtls_ssl_ticket_write, mbedtls_ssl_ticket_parse,
                                        keys);
    if (resumption->kept != TLSCOST_KEEPS_NOTHING) {
#if defined(TLSCOST_HAS_TLS13)
        /* As in TLS 1.2, the resumed handshake brings no new ticket. */
        mbedtls_ssl_conf_new_session_tickets(config, 0);
#endif
        return 0;
    }
    resumption->kept = TLSCOST_KEEPS_TICKET_KEYS;
    mbedtls_ssl_ticket_init(keys);
#if MBEDTLS_VERSION_MAJOR >= 4
    (void)generator;
    return mbedtls_ssl_ticket_setup(keys, TICKET_CIPHER, TICKET_LIFETIME_S);
#else
    return mbedtls_ssl_ticket_setup(keys, tlscost_generator_draw, generator, TICKET_CIPHER,
                                    TICKET_LIFETIME_S);
#endif
}
#endif

int tlscost_resumption_configure(tlscost_connection *self)
{
    const tlscost_scenario *scenario = self->scenario;
    const unsigned kind = scenario->variant.resume;
#if defined(TLSCOST_TAKES_TICKETS)
    if (scenario->role == TLSCOST_CLIENT) {
        ask_for_tickets(&self->config, kind == TLSCOST_RESUME_TICKET);
    }
#endif
#if defined(TLSCOST_CACHES_SESSIONS)
    if (scenario->role == TLSCOST_SERVER && kind == TLSCOST_RESUME_ID) {
        cache_sessions(&self->resumption, &self->config);
    }
#endif
#if defined(TLSCOST_ISSUES_TICKETS)
    if (scenario->role == TLSCOST_SERVER && kind == TLSCOST_RESUME_TICKET) {
        return issue_tickets(&self->resumption, &self->config, &self->generator);
    }
#endif
    (void)kind; /* in a reduced build */
    return 0;
}

#if defined(MBEDTLS_SSL_CLI_C)
int tlscost_resumption_keep(tlscost_connection *self)
{
    tlscost_resumption *resumption = &self->resumption;
    resumption->kept = TLSCOST_KEEPS_SESSION;
    mbedtls_ssl_session_init(&resumption->as.session);
    return mbedtls_ssl_get_session(&self->ssl, &resumption->as.session);
}

int tlscost_resumption_offer(tlscost_connection *self)
{
    tlscost_resumption *resumption = &self->resumption;
    if (resumption->kept != TLSCOST_KEEPS_SESSION) {
        return 0;
    }
    const int result = mbedtls_ssl_set_session(&self->ssl, &resumption->as.session);
    tlscost_resumption_free(resumption);
    return result;
}
#endif

void tlscost_resumption_free(tlscost_resumption *resumption)
{
    if (resumption->kept == TLSCOST_KEEPS_SESSION) {
        mbedtls_ssl_session_free(&resumption->as.session);
    }
#if defined(TLSCOST_CACHES_SESSIONS)
    if (resumption->kept == TLSCOST_KEEPS_CACHE) {
        mbedtls_ssl_cache_free(&resumption->as.cache);
    }
#endif
#if defined(TLSCOST_ISSUES_TICKETS)
    if (resumption->kept == TLSCOST_KEEPS_TICKET_KEYS) {
        mbedtls_ssl_ticket_free(&resumption->as.ticket_keys);
    }
#endif
    resumption->kept = TLSCOST_KEEPS_NOTHING;
}
