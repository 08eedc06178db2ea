/* All that differs between mbedTLS 2.7, 2.28, 3.6 and 4.x, and between builds with and without a
 * module. Include this before any mbedTLS header. */
#ifndef TLSCOST_COMPAT_H
#define TLSCOST_COMPAT_H

/* 3.x hides the handshake's state and the limbs of a number, and the harness reads both. */
#define MBEDTLS_ALLOW_PRIVATE_ACCESS

#include <mbedtls/version.h>

#include "generator.h"
#include "tls.h"

#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/ecp.h>
#else
#include <mbedtls/dhm.h>
#include <mbedtls/ecp.h>
#endif
#include <mbedtls/error.h>
#include <mbedtls/platform.h>
#include <mbedtls/ssl.h>
#include <mbedtls/x509_crt.h>

#include <stdbool.h>
#include <stdint.h>

/* 4.x keeps this in an internal header, which a prefix lacks. */
#if MBEDTLS_VERSION_MAJOR >= 4
mbedtls_ecp_group_id mbedtls_ecc_group_from_psa(psa_ecc_family_t family, size_t bits);
#endif

/* An installed library's calls of these go to library.c, under the new names. */
#if defined(TLSCOST_INSTALLED)
void *tlscost_installed_calloc(size_t count, size_t size);
void tlscost_installed_free(void *memory);
time_t tlscost_installed_time(time_t *copy);
#undef mbedtls_calloc
#undef mbedtls_free
#define mbedtls_calloc tlscost_installed_calloc
#define mbedtls_free tlscost_installed_free
#endif

#define TLSCOST_HAS_RESTARTABLE_CALLS (MBEDTLS_VERSION_NUMBER >= 0x020E0000)

/* With p256-m behind PSA, a build can have P-256 and none of mbedTLS's own curve code. */
#if defined(MBEDTLS_ECP_C) || defined(MBEDTLS_PSA_P256M_DRIVER_ENABLED)
#define TLSCOST_HAS_CURVES
#endif

#define TLSCOST_MAX_CURVES 16

/* mbedTLS keeps a pointer to this list, in one of two spellings. */
typedef union {
    mbedtls_ecp_group_id ids[TLSCOST_MAX_CURVES + 1];
    uint16_t tls_ids[TLSCOST_MAX_CURVES + 1];
} tlscost_curve_list;

/* Limits the configuration to one version, and admits every cipher that was compiled in. */
void tlscost_compat_use_version(mbedtls_ssl_config *config, bool is_tls13);

/* NULL if the build lacks the curve. */
const mbedtls_ecp_curve_info *tlscost_compat_find_curve(const char *name);

const char *tlscost_compat_curve_name(mbedtls_ecp_group_id id);

/* Adds a curve to the end of those on offer, unless it is there or is NULL. */
void tlscost_compat_offer_curve(mbedtls_ssl_config *config, tlscost_curve_list *list,
                                const mbedtls_ecp_curve_info *curve);

int tlscost_compat_parse_key(mbedtls_pk_context *key, const unsigned char *data, size_t size,
                             tlscost_generator *generator);

#endif
