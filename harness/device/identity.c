#include "identity.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PROTOCOL_VERSION 1
#define LINE_BYTES 200

/* A macro that is not defined expands to its own name. */
#define TEXT_OF(macro) #macro
#define VALUE_OF(macro) TEXT_OF(macro)
#define OPTION(name)                                                                               \
    {                                                                                              \
#name, VALUE_OF(MBEDTLS_##name)                                                            \
    }

/* The options that move a cost. A build by an SDK can tell them in no other way. */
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

void tlscost_report_identity(tlscost_output_fn output, const tlscost_board *board)
{
    char options[3 * LINE_BYTES] = "";
    tlscost_report(output,
                   "device protocol=%d chip=%s clock_hz=%" PRIu32 " library=%s accelerators=%s "
                   "firmware=%s build=%s compiler=%d.%d.%d optimisation=%s",
                   PROTOCOL_VERSION, board->chip, board->clock.clock_hz, MBEDTLS_VERSION_STRING,
                   board->accelerators, board->firmware, board->build, __GNUC__, __GNUC_MINOR__,
                   __GNUC_PATCHLEVEL__, board->optimisation);
    for (size_t i = 0; i < sizeof OPTIONS / sizeof *OPTIONS; i++) {
        const char *value = OPTIONS[i].value;
        const bool is_defined = strncmp(value, "MBEDTLS_", strlen("MBEDTLS_")) != 0;
        const size_t length = strlen(options);
        (void)snprintf(options + length, sizeof options - length, " %s=%s", OPTIONS[i].name,
                       is_defined ? value : "-");
    }
    tlscost_report(output, "options%s", options);
}

void tlscost_report_proof(tlscost_output_fn output, const tlscost_proof *proof)
{
    tlscost_report(output, "proof instructions=%" PRIu64 " counted=%" PRIu64 " rough=%" PRIu64,
                   2 * (uint64_t)proof->rounds, proof->counted, proof->rough);
}

void tlscost_report_suites(tlscost_output_fn output)
{
    char ids[LINE_BYTES + sizeof ",65535"] = "";
    tlscost_needs needs;
    for (const int *id = mbedtls_ssl_list_ciphersuites(); *id != 0; id++) {
        const size_t length = strlen(ids);
        if (tlscost_suite_needs(*id, &needs)) {
            (void)snprintf(ids + length, sizeof ids - length, ",%d", *id);
        }
        if (ids[0] != '\0' && (strlen(ids) >= LINE_BYTES || id[1] == 0)) {
            tlscost_report(output, "suites ids=%s", ids + 1);
            ids[0] = '\0';
        }
    }
}
