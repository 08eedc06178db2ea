/* What the operations on curves share. A key is a scalar, and then an uncompressed point. */
#ifndef TLSCOST_CURVES_H
#define TLSCOST_CURVES_H

#include "steps.h"

#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/ecp.h>
#else
#include <mbedtls/ecp.h>
#endif

static inline size_t scalar_bytes(const mbedtls_ecp_group *group)
{
    return (group->nbits + 7) / 8;
}

static inline size_t point_bytes(const mbedtls_ecp_group *group)
{
    return 1 + 2 * ((group->pbits + 7) / 8);
}

static inline int read_scalar(mbedtls_ecp_keypair *pair, const tlscost_call *call)
{
    return mbedtls_mpi_read_binary(&pair->d, call->key.bytes, scalar_bytes(&pair->grp));
}

static inline int read_point(mbedtls_ecp_keypair *pair, const tlscost_call *call)
{
    const unsigned char *point = call->key.bytes + scalar_bytes(&pair->grp);
    return mbedtls_ecp_point_read_binary(&pair->grp, &pair->Q, point, point_bytes(&pair->grp));
}

/* Each appends to the output. */
static inline int append_number(tlscost_call *call, const mbedtls_mpi *number, size_t size)
{
    call->output_size += size;
    return mbedtls_mpi_write_binary(number, call->output + call->output_size - size, size);
}

static inline int append_point(tlscost_call *call, const mbedtls_ecp_keypair *pair)
{
    size_t size = 0;
    const int result =
        mbedtls_ecp_point_write_binary(&pair->grp, &pair->Q, MBEDTLS_ECP_PF_UNCOMPRESSED, &size,
                                       call->output + call->output_size, MBEDTLS_ECP_MAX_PT_LEN);
    call->output_size += size;
    return result;
}

static inline int generate(mbedtls_ecp_keypair *pair, tlscost_call *call)
{
    return mbedtls_ecp_gen_keypair(&pair->grp, &pair->d, &pair->Q, call->random, call->generator);
}

/* A group that is newly loaded has no table of multiples, unless the library keeps one in ROM. */
static inline int start_curve(mbedtls_ecp_keypair *pair, mbedtls_ecp_group_id id)
{
    mbedtls_ecp_keypair_init(pair);
    return mbedtls_ecp_group_load(&pair->grp, id);
}

static inline void release_curve(void *pair)
{
    mbedtls_ecp_keypair_free(pair);
}

/* Defines the step `verb_name`, which loads the curve and then calls `verb`. */
#define ON_CURVE(verb, name, id)                                                                   \
    static int verb##_##name(void *pair, tlscost_call *call)                                       \
    {                                                                                              \
        const int result = start_curve(pair, id);                                                  \
        return result != 0 ? result : verb(pair, call);                                            \
    }

#define CURVE_STATE .state_bytes = sizeof(mbedtls_ecp_keypair)

#endif
