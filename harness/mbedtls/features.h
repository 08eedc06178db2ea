/* What this build of mbedTLS can do. It may hold one peer, one protocol and one key exchange. */
#ifndef TLSCOST_FEATURES_H
#define TLSCOST_FEATURES_H

#include "compat.h"

#if defined(MBEDTLS_SSL_PROTO_TLS1_3) && MBEDTLS_VERSION_NUMBER >= 0x03060100
#define TLSCOST_HAS_TLS13
#endif
/* Older releases cannot say how much a datagram's record holds. */
#if defined(MBEDTLS_SSL_PROTO_DTLS) && MBEDTLS_VERSION_NUMBER >= 0x020D0000
#define TLSCOST_HAS_DTLS
#endif
#if defined(MBEDTLS_SSL_SRV_C) && defined(TLSCOST_HAS_DTLS) && defined(MBEDTLS_SSL_COOKIE_C) &&    \
    defined(MBEDTLS_SSL_DTLS_HELLO_VERIFY)
#define TLSCOST_SETS_COOKIES
#endif
#if defined(MBEDTLS_SSL_SRV_C) && defined(MBEDTLS_SSL_CACHE_C)
#define TLSCOST_CACHES_SESSIONS
#endif
#if defined(MBEDTLS_SSL_SRV_C) && defined(MBEDTLS_SSL_SESSION_TICKETS) &&                          \
    defined(MBEDTLS_SSL_TICKET_C)
#define TLSCOST_ISSUES_TICKETS
#endif
#if defined(MBEDTLS_SSL_CLI_C) && defined(MBEDTLS_SSL_SESSION_TICKETS)
#define TLSCOST_TAKES_TICKETS
#endif
#if defined(MBEDTLS_KEY_EXCHANGE_PSK_ENABLED) || defined(MBEDTLS_KEY_EXCHANGE_RSA_PSK_ENABLED) ||  \
    defined(MBEDTLS_KEY_EXCHANGE_DHE_PSK_ENABLED) ||                                               \
    defined(MBEDTLS_KEY_EXCHANGE_ECDHE_PSK_ENABLED) ||                                             \
    defined(MBEDTLS_SSL_HANDSHAKE_WITH_PSK_ENABLED)
#define TLSCOST_HAS_PSK
#endif
#if MBEDTLS_VERSION_MAJOR >= 4 || defined(MBEDTLS_USE_PSA_CRYPTO)
#define TLSCOST_ALWAYS_USES_PSA
#endif
#if defined(TLSCOST_HAS_TLS13) || defined(TLSCOST_ALWAYS_USES_PSA)
#define TLSCOST_HAS_PSA
#endif
/* Any build of tlscost's own has PSA draw from the peer's generator. */
#if defined(TLSCOST_INSTALLED) && !defined(MBEDTLS_PSA_CRYPTO_EXTERNAL_RNG)
#define TLSCOST_PSA_HAS_GENERATOR
#endif
#if defined(MBEDTLS_X509_CRT_PARSE_C)
#define TLSCOST_HAS_CERTIFICATES
#endif

/* A program that is linked for its size defines TLSCOST_WITHOUT_ for what it never uses. */
#if !defined(TLSCOST_WITHOUT_CLIENT_AUTH) && defined(TLSCOST_HAS_CERTIFICATES)
#define TLSCOST_HAS_CLIENT_AUTH
#endif
#if defined(TLSCOST_HAS_CLIENT_AUTH) ||                                                            \
    (defined(TLSCOST_HAS_CERTIFICATES) && defined(MBEDTLS_SSL_CLI_C))
#define TLSCOST_TRUSTS_CA
#endif
#if defined(TLSCOST_HAS_CLIENT_AUTH) ||                                                            \
    (defined(TLSCOST_HAS_CERTIFICATES) && defined(MBEDTLS_SSL_SRV_C))
#define TLSCOST_SHOWS_CERTIFICATE
#endif
#if !defined(TLSCOST_WITHOUT_CHAIN_COSTS) && defined(TLSCOST_HAS_CERTIFICATES) &&                  \
    defined(MBEDTLS_SSL_CLI_C)
#define TLSCOST_COSTS_CHAIN
#endif
#if !defined(TLSCOST_WITHOUT_RESUMPTION)
#define TLSCOST_HAS_RESUMPTION
#endif

#endif
