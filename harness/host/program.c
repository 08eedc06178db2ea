#include "program.h"

#include "core/report.h"
#include "mbedtls/setup.h"
#include "platform.h"
#include "worker.h"

#include <stdio.h>
#include <string.h>

int tlscost_host_main(tlscost_role role, int argc, char **argv)
{
    const char *only_argument = argc == 2 ? argv[1] : "";
    tlscost_options options;
    if (strcmp(only_argument, "--help") == 0 || strcmp(only_argument, "-h") == 0) {
        tlscost_print(tlscost_usage(role));
        return 0;
    }
    if (strcmp(only_argument, "--list") == 0) {
        tlscost_report_library(tlscost_print);
        return 0;
    }
    if (tlscost_prepare_library() != 0) {
        (void)tlscost_fail("mbedTLS cannot set an AES key");
        return 1;
    }
    if (strcmp(only_argument, "--worker") == 0) {
        return tlscost_serve_profiler(role) ? 0 : 1;
    }
    if (!tlscost_parse_options(&options, role, argv + 1, false)) {
        (void)fputs(tlscost_usage(role), stderr);
        return 2;
    }
    return tlscost_run_job(&options) ? 0 : 1;
}
