#include "identity.h"

#include "endpoint.h"
#include "mbedtls/device/build_options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PROTOCOL_VERSION 1
#define LINE_BYTES 200

void tlscost_report_identity(tlscost_output_fn output, const tlscost_board *board)
{
    char options[3 * LINE_BYTES] = "";
    tlscost_report(output,
                   "device protocol=%d chip=%s clock_hz=%" PRIu32 " library=%s accelerators=%s "
                   "firmware=%s build=%s compiler=%d.%d.%d optimisation=%s",
                   PROTOCOL_VERSION, board->chip, board->clock.clock_hz, MBEDTLS_VERSION_STRING,
                   board->accelerators, board->firmware, board->build, __GNUC__, __GNUC_MINOR__,
                   __GNUC_PATCHLEVEL__, board->optimisation);
    tlscost_list_build_options(options, sizeof options);
    tlscost_report(output, "options%s", options);
}

void tlscost_report_proof(tlscost_output_fn output, const tlscost_proof *proof)
{
    const tlscost_decimal instructions = tlscost_in_decimal(2 * (uint64_t)proof->rounds);
    const tlscost_decimal counted = tlscost_in_decimal(proof->counted);
    const tlscost_decimal rough = tlscost_in_decimal(proof->rough);
    tlscost_report(output, "proof instructions=%s counted=%s rough=%s", instructions.text,
                   counted.text, rough.text);
}

void tlscost_report_suites(tlscost_output_fn output)
{
    char ids[LINE_BYTES + sizeof ",65535"] = "";
    for (const int *id = mbedtls_ssl_list_ciphersuites(); *id != 0; id++) {
        const size_t length = strlen(ids);
        if (tlscost_endpoint_of(TLSCOST_CLIENT)->has_suite(*id) &&
            tlscost_endpoint_of(TLSCOST_SERVER)->has_suite(*id)) {
            (void)snprintf(ids + length, sizeof ids - length, ",%d", *id);
        }
        if (ids[0] != '\0' && (strlen(ids) >= LINE_BYTES || id[1] == 0)) {
            tlscost_report(output, "suites ids=%s", ids + 1);
            ids[0] = '\0';
        }
    }
}
