#include "connection.h"

#include <string.h>

/* With WOLFSSL_SP_MATH, a curve that has no code of its own is listed, and yet cannot compute. */
#if defined(HAVE_ECC) && !defined(WOLFSSL_SP_MATH)
#define ANY_CURVE
#endif
#if defined(HAVE_ECC) && !defined(NO_ECC256) && (defined(ANY_CURVE) || !defined(WOLFSSL_SP_NO_256))
#define HAS_P256
#endif
#if defined(WOLFSSL_HAVE_MLKEM) && defined(WOLFSSL_PQC_HYBRIDS) && !defined(WOLFSSL_NO_ML_KEM) &&  \
    !defined(WOLFSSL_NO_ML_KEM_768)
#define HAS_HYBRIDS
#endif

const tlscost_group TLSCOST_GROUPS[] = {
#if defined(HAS_P256)
    {"secp256r1", WOLFSSL_ECC_SECP256R1, ECC_SECP256R1_OID, 256},
#endif
#if defined(HAVE_CURVE25519)
    {"x25519", WOLFSSL_ECC_X25519, ECC_X25519_OID, 255},
#endif
#if (defined(HAVE_ECC384) || defined(HAVE_ALL_CURVES)) && defined(HAVE_ECC) &&                     \
    (defined(ANY_CURVE) || defined(WOLFSSL_SP_384))
    {"secp384r1", WOLFSSL_ECC_SECP384R1, ECC_SECP384R1_OID, 384},
#endif
#if (defined(HAVE_ECC521) || defined(HAVE_ALL_CURVES)) && defined(HAVE_ECC) &&                     \
    (defined(ANY_CURVE) || defined(WOLFSSL_SP_521))
    {"secp521r1", WOLFSSL_ECC_SECP521R1, ECC_SECP521R1_OID, 521},
#endif
#if defined(HAVE_CURVE448)
    {"x448", WOLFSSL_ECC_X448, ECC_X448_OID, 448},
#endif
#if defined(ANY_CURVE) && (defined(HAVE_ECC224) || defined(HAVE_ALL_CURVES))
    {"secp224r1", WOLFSSL_ECC_SECP224R1, ECC_SECP224R1_OID, 224},
#endif
#if defined(ANY_CURVE) && defined(HAVE_ECC_KOBLITZ) && defined(HAS_P256)
    {"secp256k1", WOLFSSL_ECC_SECP256K1, ECC_SECP256K1_OID, 256},
#endif
#if defined(ANY_CURVE) && defined(HAVE_ECC_BRAINPOOL) && defined(HAVE_ALL_CURVES)
    {"brainpoolP256r1", WOLFSSL_ECC_BRAINPOOLP256R1, ECC_BRAINPOOLP256R1_OID, 256},
    {"brainpoolP384r1", WOLFSSL_ECC_BRAINPOOLP384R1, ECC_BRAINPOOLP384R1_OID, 384},
    {"brainpoolP512r1", WOLFSSL_ECC_BRAINPOOLP512R1, ECC_BRAINPOOLP512R1_OID, 512},
#endif
#if defined(HAS_HYBRIDS) && defined(HAVE_CURVE25519)
    {"X25519MLKEM768", WOLFSSL_X25519MLKEM768, 0, 255},
#endif
#if defined(HAS_HYBRIDS) && defined(HAS_P256)
    {"SecP256r1MLKEM768", WOLFSSL_SECP256R1MLKEM768, 0, 256},
#endif
    {NULL, 0, 0, 0},
};

const tlscost_group *tlscost_find_group(const char *name)
{
    const tlscost_group *group = TLSCOST_GROUPS;
    while (group->name != NULL && strcmp(group->name, name) != 0) {
        group++;
    }
    return group->name == NULL ? NULL : group;
}
