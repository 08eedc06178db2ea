/* load.h in the ordinary image, whose heap has no room to spare for that code. */
#include "device/load.h"
#include "device/request.h"

const char *tlscost_load_prepare(const char *command, const tlscost_board *board,
                                 tlscost_counter *counter)
{
    (void)board, (void)counter;
    const bool is_asked =
        tlscost_has_field(command, "interrupts") || tlscost_has_field(command, "caps");
    return is_asked ? "no_load" : NULL;
}

void tlscost_load_report(tlscost_output_fn output)
{
    (void)output;
}

void tlscost_load_open_heaps(void)
{
}

void tlscost_load_close_heaps(void)
{
}

void tlscost_load_start(void)
{
}

void tlscost_load_stop(void)
{
}

void tlscost_load_select(tlscost_role role)
{
    (void)role;
}

void tlscost_load_watch(tlscost_probes *probes)
{
    (void)probes;
}

void tlscost_load_enter(unsigned region)
{
    (void)region;
}

void tlscost_load_reserve(size_t bytes)
{
    (void)bytes;
}

void tlscost_load_seal(void)
{
}

void tlscost_load_report_peer(tlscost_output_fn output)
{
    (void)output;
}
