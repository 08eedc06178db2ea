/* Diffie-Hellman with an exponent as long as the prime, as TLS uses it. The host sends the group as
 * the key: P and G, of equal length. */
#include "steps.h"

#if defined(MBEDTLS_DHM_C)
#include <mbedtls/dhm.h>

/* The other side's exponent is short, which spares the checks and changes no cost on this side. */
#define OTHERS_EXPONENT 0x5EC12E75

static size_t prime_bytes(const tlscost_call *call)
{
    return call->key.size / 2;
}

static int prepare_group(void *state, tlscost_call *call)
{
    mbedtls_mpi prime;
    mbedtls_mpi base;
    const size_t size = prime_bytes(call);
    mbedtls_dhm_init(state);
    mbedtls_mpi_init(&prime);
    mbedtls_mpi_init(&base);
    int result = mbedtls_mpi_read_binary(&prime, call->key.bytes, size);
    result = result != 0 ? result : mbedtls_mpi_read_binary(&base, call->key.bytes + size, size);
    /* Without its leading zeros. */
    result = result != 0 ? result : mbedtls_mpi_shrink(&base, 1);
    result = result != 0 ? result : mbedtls_dhm_set_group(state, &prime, &base);
    mbedtls_mpi_free(&prime);
    mbedtls_mpi_free(&base);
    return result;
}

static void release_dh(void *dhm)
{
    mbedtls_dhm_free(dhm);
}

static int make_public(void *dhm, tlscost_call *call)
{
    const size_t size = call->output_size = prime_bytes(call);
    return mbedtls_dhm_make_public(dhm, (int)size, call->output, size, call->random,
                                   call->generator);
}

static int make_secret(void *dhm, tlscost_call *call)
{
    return mbedtls_dhm_calc_secret(dhm, call->output, prime_bytes(call), &call->output_size,
                                   call->random, call->generator);
}

static int raise_as_other(mbedtls_mpi *power, const mbedtls_mpi *base, const mbedtls_mpi *prime)
{
    mbedtls_mpi exponent;
    mbedtls_mpi_init(&exponent);
    int result = mbedtls_mpi_lset(&exponent, OTHERS_EXPONENT);
    result = result != 0 ? result : mbedtls_mpi_exp_mod(power, base, &exponent, prime, NULL);
    mbedtls_mpi_free(&exponent);
    return result;
}

static int meet_other(mbedtls_dhm_context *dhm)
{
    return raise_as_other(&dhm->GY, &dhm->G, &dhm->P);
}

static int prepare_secret(void *dhm, tlscost_call *call)
{
    int result = prepare_group(dhm, call);
    result = result != 0 ? result : make_public(dhm, call);
    return result != 0 ? result : meet_other(dhm);
}

static int confirm_secret(void *state, tlscost_call *call)
{
    mbedtls_dhm_context *dhm = state;
    mbedtls_mpi ours;
    mbedtls_mpi theirs;
    mbedtls_mpi_init(&ours);
    mbedtls_mpi_init(&theirs);
    int result = mbedtls_mpi_read_binary(&ours, call->output, call->output_size);
    result = result != 0 ? result : raise_as_other(&theirs, &dhm->GX, &dhm->P);
    result = result == 0 && mbedtls_mpi_cmp_mpi(&ours, &theirs) != 0 ? MISMATCH : result;
    mbedtls_mpi_free(&ours);
    mbedtls_mpi_free(&theirs);
    return result;
}

static int confirm_public(void *dhm, tlscost_call *call)
{
    int result = meet_other(dhm);
    result = result != 0 ? result : make_secret(dhm, call);
    return result != 0 ? result : confirm_secret(dhm, call);
}

#define STATE .state_bytes = sizeof(mbedtls_dhm_context)
#define DH(bits)                                                                                   \
    TLSCOST_OPERATION(dh##bits##_keygen, prepare_group, make_public, release_dh, STATE,            \
                      .confirm = confirm_public);                                                  \
    TLSCOST_OPERATION(dh##bits##_secret, prepare_secret, make_secret, release_dh, STATE,           \
                      .confirm = confirm_secret)

#if MBEDTLS_MPI_MAX_SIZE >= 128
DH(1024);
#endif
#if MBEDTLS_MPI_MAX_SIZE >= 256
DH(2048);
#endif
#if MBEDTLS_MPI_MAX_SIZE >= 512
DH(4096);
#endif
#if MBEDTLS_MPI_MAX_SIZE >= 1024
DH(8192);
#endif
#endif
