#include "compat.h"

#if MBEDTLS_VERSION_MAJOR >= 3
#include <ssl_misc.h>
#else
#include <mbedtls/ssl_internal.h>
#endif

#include <string.h>

void tlscost_compat_use_tls12(mbedtls_ssl_config *config)
{
#if MBEDTLS_VERSION_MAJOR >= 3
    mbedtls_ssl_conf_min_tls_version(config, MBEDTLS_SSL_VERSION_TLS1_2);
    mbedtls_ssl_conf_max_tls_version(config, MBEDTLS_SSL_VERSION_TLS1_2);
#else
    mbedtls_ssl_conf_min_version(config, MBEDTLS_SSL_MAJOR_VERSION_3, MBEDTLS_SSL_MINOR_VERSION_3);
    mbedtls_ssl_conf_max_version(config, MBEDTLS_SSL_MAJOR_VERSION_3, MBEDTLS_SSL_MINOR_VERSION_3);
#endif
#if defined(MBEDTLS_ARC4_C)
    mbedtls_ssl_conf_arc4_support(config, MBEDTLS_SSL_ARC4_ENABLED);
#endif
}

const mbedtls_ecp_curve_info *tlscost_compat_find_curve(const char *name)
{
#if defined(MBEDTLS_ECP_C)
    return mbedtls_ecp_curve_info_from_name(name);
#else
    (void)name;
    return NULL;
#endif
}

#if defined(MBEDTLS_ECP_C)
void tlscost_compat_offer_curves(mbedtls_ssl_config *config, tlscost_curve_list *list,
                                 const mbedtls_ecp_curve_info *preferred)
{
#if defined(MBEDTLS_ECP_DP_SECP256R1_ENABLED)
    const bool stands_alone = preferred->grp_id == MBEDTLS_ECP_DP_SECP256R1;
#else
    const bool stands_alone = true;
#endif
#if MBEDTLS_VERSION_MAJOR >= 3
    list->tls_ids[0] = preferred->tls_id;
    list->tls_ids[1] = stands_alone ? 0 : MBEDTLS_SSL_IANA_TLS_GROUP_SECP256R1;
    list->tls_ids[2] = 0;
    mbedtls_ssl_conf_groups(config, list->tls_ids);
#else
    list->ids[0] = preferred->grp_id;
    list->ids[1] = stands_alone ? MBEDTLS_ECP_DP_NONE : MBEDTLS_ECP_DP_SECP256R1;
    list->ids[2] = MBEDTLS_ECP_DP_NONE;
    mbedtls_ssl_conf_curves(config, list->ids);
#endif
}
#endif

#if defined(MBEDTLS_PK_PARSE_C)
int tlscost_compat_parse_key(mbedtls_pk_context *key, const unsigned char *data, size_t size,
                             mbedtls_ctr_drbg_context *generator)
{
#if MBEDTLS_VERSION_MAJOR >= 3
    return mbedtls_pk_parse_key(key, data, size, NULL, 0, mbedtls_ctr_drbg_random, generator);
#else
    (void)generator;
    return mbedtls_pk_parse_key(key, data, size, NULL, 0);
#endif
}
#endif

mbedtls_ecp_group_id tlscost_compat_agreed_curve(const mbedtls_ssl_context *ssl)
{
#if !defined(MBEDTLS_ECDH_C)
    (void)ssl;
    return MBEDTLS_ECP_DP_NONE;
#elif defined(MBEDTLS_ECDH_LEGACY_CONTEXT) || MBEDTLS_VERSION_NUMBER < 0x02100000
    return ssl->handshake == NULL ? MBEDTLS_ECP_DP_NONE : ssl->handshake->ecdh_ctx.grp.id;
#else
    return ssl->handshake == NULL ? MBEDTLS_ECP_DP_NONE : ssl->handshake->ecdh_ctx.grp_id;
#endif
}

size_t tlscost_compat_agreed_dh_bits(const mbedtls_ssl_context *ssl)
{
#if defined(MBEDTLS_DHM_C)
    return ssl->handshake == NULL ? 0 : mbedtls_mpi_bitlen(&ssl->handshake->dhm_ctx.P);
#else
    (void)ssl;
    return 0;
#endif
}

bool tlscost_compat_encrypts_then_macs(const mbedtls_ssl_context *ssl)
{
#if defined(MBEDTLS_SSL_ENCRYPT_THEN_MAC)
    /* A server keeps the flag for any cipher, though the extension is for CBC alone. */
    return ssl->session->encrypt_then_mac == MBEDTLS_SSL_ETM_ENABLED &&
           strstr(mbedtls_ssl_get_ciphersuite(ssl), "-CBC-") != NULL;
#else
    (void)ssl;
    return false;
#endif
}
