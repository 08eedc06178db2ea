#include "connection.h"

#if defined(MBEDTLS_PSA_CRYPTO_C)
#include <psa/crypto.h>
#endif

#if defined(MBEDTLS_PSA_CRYPTO_EXTERNAL_RNG)
static tlscost_generator *running_peers;

psa_status_t mbedtls_psa_external_get_random(mbedtls_psa_external_random_context_t *context,
                                             uint8_t *output, size_t output_size,
                                             size_t *output_length)
{
    (void)context;
    /* PSA asks again for the rest. */
    *output_length =
        output_size < TLSCOST_MOST_BYTES_DRAWN ? output_size : TLSCOST_MOST_BYTES_DRAWN;
    const bool drew =
        running_peers != NULL && tlscost_generator_draw(running_peers, output, *output_length) == 0;
    return drew ? PSA_SUCCESS : PSA_ERROR_INSUFFICIENT_ENTROPY;
}
#endif

void tlscost_psa_draw_from(tlscost_generator *generator)
{
#if defined(MBEDTLS_PSA_CRYPTO_EXTERNAL_RNG)
    running_peers = generator;
#endif
    (void)generator;
}

bool tlscost_uses_psa(const tlscost_scenario *scenario)
{
#if defined(TLSCOST_ALWAYS_USES_PSA)
    (void)scenario;
    return true;
#else
    return scenario->variant.protocol == TLSCOST_TLS13;
#endif
}

int tlscost_psa_start(void)
{
#if defined(TLSCOST_HAS_PSA)
    return psa_crypto_init() == PSA_SUCCESS ? 0 : MBEDTLS_ERR_SSL_HW_ACCEL_FAILED;
#else
    return 0;
#endif
}

void tlscost_psa_make_store(const tlscost_scenario *scenario)
{
    if (!tlscost_uses_psa(scenario)) {
        return;
    }
    (void)tlscost_psa_start();
#if defined(TLSCOST_HAS_PSA)
    psa_key_attributes_t attributes = psa_key_attributes_init();
    mbedtls_svc_key_id_t key = MBEDTLS_SVC_KEY_ID_INIT;
    psa_set_key_type(&attributes, PSA_KEY_TYPE_RAW_DATA);
    (void)psa_import_key(&attributes, (const uint8_t *)"key", 3, &key);
    (void)psa_destroy_key(key);
#endif
}

void tlscost_psa_stop(void)
{
#if defined(TLSCOST_HAS_PSA)
    mbedtls_psa_crypto_free();
#endif
}
