#include "scenario.h"

#include "compat.h"

static const struct {
    mbedtls_key_exchange_type_t key_exchange;
    tlscost_needs needs;
} NEEDS[] = {
    {MBEDTLS_KEY_EXCHANGE_PSK, {.psk = true}},
    {MBEDTLS_KEY_EXCHANGE_DHE_PSK, {.psk = true, .dh = true}},
    {MBEDTLS_KEY_EXCHANGE_ECDHE_PSK, {.psk = true, .ecdh = true}},
    {MBEDTLS_KEY_EXCHANGE_RSA_PSK, {.ca = TLSCOST_KEY_RSA, .key = TLSCOST_KEY_RSA, .psk = true}},
    {MBEDTLS_KEY_EXCHANGE_RSA, {.ca = TLSCOST_KEY_RSA, .key = TLSCOST_KEY_RSA}},
    {MBEDTLS_KEY_EXCHANGE_DHE_RSA, {.ca = TLSCOST_KEY_RSA, .key = TLSCOST_KEY_RSA, .dh = true}},
    {MBEDTLS_KEY_EXCHANGE_ECDHE_RSA, {.ca = TLSCOST_KEY_RSA, .key = TLSCOST_KEY_RSA, .ecdh = true}},
    {MBEDTLS_KEY_EXCHANGE_ECDH_RSA, {.ca = TLSCOST_KEY_RSA, .key = TLSCOST_KEY_EC, .ecdh = true}},
    {MBEDTLS_KEY_EXCHANGE_ECDH_ECDSA, {.ca = TLSCOST_KEY_EC, .key = TLSCOST_KEY_EC, .ecdh = true}},
    {MBEDTLS_KEY_EXCHANGE_ECDHE_ECDSA, {.ca = TLSCOST_KEY_EC, .key = TLSCOST_KEY_EC, .ecdh = true}},
};

bool tlscost_suite_needs(int suite_id, tlscost_needs *needs)
{
    const mbedtls_ssl_ciphersuite_t *suite = mbedtls_ssl_ciphersuite_from_id(suite_id);
    for (size_t i = 0; suite != NULL && i < sizeof NEEDS / sizeof *NEEDS; i++) {
        if (NEEDS[i].key_exchange == suite->key_exchange) {
            *needs = NEEDS[i].needs;
            return true;
        }
    }
    return false;
}
