#include "connection.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const struct {
    mbedtls_key_exchange_type_t key_exchange;
    tlscost_needs needs;
} NEEDS[] = {
    {MBEDTLS_KEY_EXCHANGE_PSK, {.psk = true}},
    {MBEDTLS_KEY_EXCHANGE_ECDHE_PSK, {.psk = true, .ecdh = true}},
    {MBEDTLS_KEY_EXCHANGE_ECDHE_RSA, {.ca = TLSCOST_KEY_RSA, .key = TLSCOST_KEY_RSA, .ecdh = true}},
    {MBEDTLS_KEY_EXCHANGE_ECDHE_ECDSA, {.ca = TLSCOST_KEY_EC, .key = TLSCOST_KEY_EC, .ecdh = true}},
#if MBEDTLS_VERSION_MAJOR < 4
    {MBEDTLS_KEY_EXCHANGE_DHE_PSK, {.psk = true, .dh = true}},
    {MBEDTLS_KEY_EXCHANGE_RSA_PSK, {.ca = TLSCOST_KEY_RSA, .key = TLSCOST_KEY_RSA, .psk = true}},
    {MBEDTLS_KEY_EXCHANGE_RSA, {.ca = TLSCOST_KEY_RSA, .key = TLSCOST_KEY_RSA}},
    {MBEDTLS_KEY_EXCHANGE_DHE_RSA, {.ca = TLSCOST_KEY_RSA, .key = TLSCOST_KEY_RSA, .dh = true}},
    {MBEDTLS_KEY_EXCHANGE_ECDH_RSA, {.ca = TLSCOST_KEY_RSA, .key = TLSCOST_KEY_EC, .ecdh = true}},
    {MBEDTLS_KEY_EXCHANGE_ECDH_ECDSA, {.ca = TLSCOST_KEY_EC, .key = TLSCOST_KEY_EC, .ecdh = true}},
#endif
};

bool tlscost_suite_needs(int suite_id, const tlscost_variant *variant, tlscost_needs *needs)
{
    static const mbedtls_key_exchange_type_t OF_TLS13[] = {
        [TLSCOST_ECDHE_ECDSA] = MBEDTLS_KEY_EXCHANGE_ECDHE_ECDSA,
        [TLSCOST_ECDHE_RSA] = MBEDTLS_KEY_EXCHANGE_ECDHE_RSA,
        [TLSCOST_ECDHE_PSK] = MBEDTLS_KEY_EXCHANGE_ECDHE_PSK,
        [TLSCOST_PSK] = MBEDTLS_KEY_EXCHANGE_PSK,
    };
    const mbedtls_ssl_ciphersuite_t *suite = mbedtls_ssl_ciphersuite_from_id(suite_id);
    if (suite == NULL) {
        return false;
    }
    const mbedtls_key_exchange_type_t key_exchange =
        tlscost_is_tls13_suite(suite_id) ? OF_TLS13[variant == NULL ? 0 : variant->key_exchange]
                                         : suite->key_exchange;
    for (size_t i = 0; i < sizeof NEEDS / sizeof *NEEDS; i++) {
        if (NEEDS[i].key_exchange == key_exchange) {
            *needs = NEEDS[i].needs;
            return true;
        }
    }
    return false;
}

int tlscost_find_suite(const char *text)
{
    char name[80] = "";
    for (size_t i = 0; text[i] != '\0' && i + 1 < sizeof name; i++) {
        name[i] = (char)(text[i] == '_' ? '-' : toupper((unsigned char)text[i]));
    }
    /* IANA's names for two CCM_8 suites have these words the other way round. */
    static const char IANA_ORDER[] = "TLS-PSK-DHE";
    if (strncmp(name, IANA_ORDER, sizeof IANA_ORDER - 1) == 0) {
        memcpy(name, "TLS-DHE-PSK", sizeof IANA_ORDER - 1);
    }
    const int id = mbedtls_ssl_get_ciphersuite_id(name);
    if (id == 0 && strncmp(name, "TLS-", strlen("TLS-")) == 0) {
        char of_tls13[sizeof "1-3" + sizeof name];
        (void)snprintf(of_tls13, sizeof of_tls13, "TLS1-3%s", name + strlen("TLS"));
        return mbedtls_ssl_get_ciphersuite_id(of_tls13);
    }
    return id;
}
