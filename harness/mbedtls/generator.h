/* A peer's random generator: CTR_DRBG, or HMAC_DRBG in a build without it. */
#ifndef TLSCOST_GENERATOR_H
#define TLSCOST_GENERATOR_H

#include <mbedtls/version.h>

/* Other names, and no wrappers, so that a draw costs what it costs an application. */
#if defined(MBEDTLS_CTR_DRBG_C)
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/ctr_drbg.h>
#else
#include <mbedtls/ctr_drbg.h>
#endif

typedef mbedtls_ctr_drbg_context tlscost_generator;
#define TLSCOST_MOST_BYTES_DRAWN MBEDTLS_CTR_DRBG_MAX_REQUEST
#define tlscost_generator_init mbedtls_ctr_drbg_init
#define tlscost_generator_free mbedtls_ctr_drbg_free
#define tlscost_generator_draw mbedtls_ctr_drbg_random
#define tlscost_generator_seed(generator, entropy, context)                                        \
    mbedtls_ctr_drbg_seed(generator, entropy, context, NULL, 0)
#else
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/hmac_drbg.h>
#else
#include <mbedtls/hmac_drbg.h>
#endif

typedef mbedtls_hmac_drbg_context tlscost_generator;
#define TLSCOST_MOST_BYTES_DRAWN MBEDTLS_HMAC_DRBG_MAX_REQUEST
#define tlscost_generator_init mbedtls_hmac_drbg_init
#define tlscost_generator_free mbedtls_hmac_drbg_free
#define tlscost_generator_draw mbedtls_hmac_drbg_random
#if defined(MBEDTLS_SHA256_C)
#define TLSCOST_GENERATOR_HASH MBEDTLS_MD_SHA256
#else
#define TLSCOST_GENERATOR_HASH MBEDTLS_MD_SHA384
#endif
#define tlscost_generator_seed(generator, entropy, context)                                        \
    mbedtls_hmac_drbg_seed(generator, mbedtls_md_info_from_type(TLSCOST_GENERATOR_HASH), entropy,  \
                           context, NULL, 0)
#endif

#endif
