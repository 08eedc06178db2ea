#include "build_options.h"

/* No other header of mbedTLS: those would fill in defaults, which the host's listing lacks. */
#include <mbedtls/version.h>

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* A macro that is not defined expands to its own name. */
#define TEXT_OF(macro) #macro
#define VALUE_OF(macro) TEXT_OF(macro)
#define OPTION(name)                                                                               \
    {                                                                                              \
#name, VALUE_OF(MBEDTLS_##name)                                                            \
    }

static const struct {
    const char *name;
    const char *value;
} OPTIONS[] = {
    OPTION(AES_FEWER_TABLES),    OPTION(AES_ROM_TABLES),        OPTION(DEBUG_C),
    OPTION(ECDSA_DETERMINISTIC), OPTION(ECP_FIXED_POINT_OPTIM), OPTION(ECP_NIST_OPTIM),
    OPTION(ECP_RESTARTABLE),     OPTION(ECP_WINDOW_SIZE),       OPTION(HAVE_ASM),
    OPTION(HAVE_TIME_DATE),      OPTION(MPI_WINDOW_SIZE),       OPTION(SHA256_SMALLER),
    OPTION(SHA512_SMALLER),      OPTION(SSL_ENCRYPT_THEN_MAC),  OPTION(SSL_EXTENDED_MASTER_SECRET),
    OPTION(SSL_IN_CONTENT_LEN),  OPTION(SSL_OUT_CONTENT_LEN),
};

void tlscost_list_build_options(char *text, size_t capacity)
{
    text[0] = '\0';
    for (size_t i = 0; i < sizeof OPTIONS / sizeof *OPTIONS; i++) {
        const char *value = OPTIONS[i].value;
        const bool is_defined = strncmp(value, "MBEDTLS_", strlen("MBEDTLS_")) != 0;
        const size_t length = strlen(text);
        (void)snprintf(text + length, capacity - length, " %s=%s", OPTIONS[i].name,
                       is_defined ? value : "-");
    }
}
