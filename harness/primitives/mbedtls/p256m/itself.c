/* p256-m as it ships, whether or not the library has it as a driver, and under names of its own
 * in case it does. */
#include "primitives/mbedtls/p256m_names.h"

#include <mbedtls/platform_util.h>
#include <psa/crypto.h>

#if !defined(MBEDTLS_PSA_P256M_DRIVER_ENABLED)
#define MBEDTLS_PSA_P256M_DRIVER_ENABLED
#endif
#define psa_generate_random tlscost_p256m_random

#include <p256-m.c> /* NOLINT(bugprone-suspicious-include) */
