#include "device/program.h"
#include "both_peers.h"
#include "device/identity.h"

static tlscost_request request;

void tlscost_program_list(tlscost_output_fn output)
{
    tlscost_report_suites(output);
}

const char *tlscost_program_read(const char *command, tlscost_store store)
{
    return tlscost_read_request(command, store, &request);
}

void tlscost_program_run(tlscost_counter *counter, size_t stack_bytes, tlscost_output_fn output)
{
    tlscost_run_both_peers(&request, counter, stack_bytes, output);
}
