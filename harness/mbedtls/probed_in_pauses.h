/* As probed_functions.h, for 4.x with MBEDTLS_ECP_RESTARTABLE, whose client then signs and verifies
 * through PSA's interruptible calls. No other build has probes in these. */
TLSCOST_PROBED(ecdsa_sign, mbedtls_psa_sign_hash_start)
TLSCOST_PROBED(ecdsa_sign, mbedtls_psa_sign_hash_complete)
TLSCOST_PROBED(ecdsa_verify, mbedtls_psa_verify_hash_start)
TLSCOST_PROBED(ecdsa_verify, mbedtls_psa_verify_hash_complete)
