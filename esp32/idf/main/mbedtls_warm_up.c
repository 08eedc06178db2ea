#include "mbedtls_warm_up.h"

#include <mbedtls/aes.h>
#include <mbedtls/bignum.h>
#include <mbedtls/md.h>

/* Enough that a driver chooses DMA where it has it. */
#define DATA_BYTES 4096
#define KEY_BITS 128

static void use_aes(unsigned char *data)
{
    unsigned char vector[16] = {0};
    mbedtls_aes_context aes;
    mbedtls_aes_init(&aes);
    (void)mbedtls_aes_setkey_enc(&aes, data, KEY_BITS);
    (void)mbedtls_aes_crypt_cbc(&aes, MBEDTLS_AES_ENCRYPT, DATA_BYTES, vector, data, data);
    mbedtls_aes_free(&aes);
}

static void use_sha(const unsigned char *data)
{
    static const mbedtls_md_type_t TYPES[] = {MBEDTLS_MD_SHA1, MBEDTLS_MD_SHA256,
                                              MBEDTLS_MD_SHA384};
    unsigned char digest[MBEDTLS_MD_MAX_SIZE];
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++) {
        (void)mbedtls_md(mbedtls_md_info_from_type(TYPES[i]), data, DATA_BYTES, digest);
    }
}

static void use_mpi(const unsigned char *data)
{
    mbedtls_mpi factor;
    mbedtls_mpi product;
    mbedtls_mpi_init(&factor);
    mbedtls_mpi_init(&product);
    (void)mbedtls_mpi_read_binary(&factor, data, KEY_BITS / 8);
    (void)mbedtls_mpi_mul_mpi(&product, &factor, &factor);
    mbedtls_mpi_free(&factor);
    mbedtls_mpi_free(&product);
}

/* Not inlined, so that the data is off the stack before the meter claims it. */
__attribute__((noinline)) void tlscost_warm_up(void)
{
    unsigned char data[DATA_BYTES] = {0};
    use_aes(data);
    use_sha(data);
    use_mpi(data);
}
