#include "compat.h"

#if defined(TLSCOST_HAS_CURVES) && !defined(MBEDTLS_ECP_C)
#include <string.h>

static const mbedtls_ecp_curve_info P256 = {MBEDTLS_ECP_DP_SECP256R1,
                                            MBEDTLS_SSL_IANA_TLS_GROUP_SECP256R1, 256, "secp256r1"};
#endif

void tlscost_compat_use_version(mbedtls_ssl_config *config, bool is_tls13)
{
#if MBEDTLS_VERSION_MAJOR >= 3
    const mbedtls_ssl_protocol_version version =
        is_tls13 ? MBEDTLS_SSL_VERSION_TLS1_3 : MBEDTLS_SSL_VERSION_TLS1_2;
    mbedtls_ssl_conf_min_tls_version(config, version);
    mbedtls_ssl_conf_max_tls_version(config, version);
#else
    (void)is_tls13;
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
#elif defined(TLSCOST_HAS_CURVES)
    return strcmp(name, P256.name) == 0 ? &P256 : NULL;
#else
    (void)name;
    return NULL;
#endif
}

const char *tlscost_compat_curve_name(mbedtls_ecp_group_id id)
{
#if defined(MBEDTLS_ECP_C)
    const mbedtls_ecp_curve_info *curve = mbedtls_ecp_curve_info_from_grp_id(id);
    return curve == NULL ? "none" : curve->name;
#elif defined(TLSCOST_HAS_CURVES)
    return id == P256.grp_id ? P256.name : "none";
#else
    (void)id;
    return "none";
#endif
}

#if defined(TLSCOST_HAS_CURVES)
void tlscost_compat_offer_curve(mbedtls_ssl_config *config, tlscost_curve_list *list,
                                const mbedtls_ecp_curve_info *curve)
{
    size_t place = 0;
    if (curve == NULL) {
        return;
    }
#if MBEDTLS_VERSION_MAJOR >= 3
    while (place < TLSCOST_MAX_CURVES - 1 && list->tls_ids[place] != 0 &&
           list->tls_ids[place] != curve->tls_id) {
        place++;
    }
    list->tls_ids[place] = curve->tls_id;
    mbedtls_ssl_conf_groups(config, list->tls_ids);
#else
    while (place < TLSCOST_MAX_CURVES - 1 && list->ids[place] != MBEDTLS_ECP_DP_NONE &&
           list->ids[place] != curve->grp_id) {
        place++;
    }
    list->ids[place] = curve->grp_id;
    mbedtls_ssl_conf_curves(config, list->ids);
#endif
}
#endif

#if defined(MBEDTLS_PK_PARSE_C)
int tlscost_compat_parse_key(mbedtls_pk_context *key, const unsigned char *data, size_t size,
                             tlscost_generator *generator)
{
#if MBEDTLS_VERSION_MAJOR == 3
    return mbedtls_pk_parse_key(key, data, size, NULL, 0, tlscost_generator_draw, generator);
#else
    (void)generator;
    return mbedtls_pk_parse_key(key, data, size, NULL, 0);
#endif
}
#endif
