/* HAS_MODULUS(bits) tells whether the build's arithmetic takes RSA and DH of that size. */
#ifndef TLSCOST_MODULUS_H
#define TLSCOST_MODULUS_H

#include "steps.h"

#include <wolfssl/wolfcrypt/wolfmath.h>

/* WOLFSSL_SP_MATH has only the code that was written for one size. */
#if defined(WOLFSSL_SP_MATH) && !defined(WOLFSSL_SP_MATH_ALL)
#if !defined(WOLFSSL_SP_NO_2048)
#define HAS_2048_BITS 1
#endif
#if defined(WOLFSSL_SP_4096)
#define HAS_4096_BITS 1
#endif
#define HAS_MODULUS(bits) HAS_##bits##_BITS
#elif defined(WOLFSSL_SP_MATH_ALL)
#define HAS_MODULUS(bits) ((bits) <= SP_INT_BITS)
#elif defined(USE_FAST_MATH)
#define HAS_MODULUS(bits) (2 * (bits) <= FP_MAX_BITS)
#else
#define HAS_MODULUS(bits) ((bits) <= 4096)
#endif

#endif
