#include "load.h"

#include "capped_heap.h"
#include "interrupts.h"
#include "program.h"

#include <inttypes.h>

/* The timer also runs while nothing is measured, and those interrupts are in no count. */
typedef struct {
    const tlscost_probes *probes;
    uint32_t taken[TLSCOST_MAX_REGIONS];
} tally;

static struct {
    tally peers[2];
    tally *selected;
    unsigned region;
} tallies;

const char *tlscost_load_prepare(const char *command, const tlscost_board *board,
                                 tlscost_counter *counter)
{
    const char *refusal = tlscost_interrupts_prepare(command, board, counter);
    return refusal != NULL ? refusal : tlscost_caps_prepare(command);
}

void tlscost_load_open_heaps(void)
{
    if (tlscost_caps_open()) {
        tlscost_program_use_allocator(tlscost_capped_allocate, tlscost_capped_release);
    }
}

void tlscost_load_select(tlscost_role role)
{
    tallies.selected = &tallies.peers[role];
    tlscost_caps_select(role);
}

static void read_and_tally(void *context, uint64_t *value)
{
    tally *peer = context;
    const uint32_t fresh = tlscost_interrupts_read(value);
    /* A reading into `started` opens a measured interval, and any other closes one. */
    if (value != peer->probes->started) {
        peer->taken[tallies.region] += fresh;
    }
}

void tlscost_load_watch(tlscost_probes *probes)
{
    *tallies.selected = (tally){.probes = probes};
    if (tlscost_has_interrupts()) {
        probes->read = read_and_tally;
        probes->context = tallies.selected;
    }
}

void tlscost_load_enter(unsigned region)
{
    tallies.region = region;
}

void tlscost_load_report_peer(tlscost_output_fn output)
{
    for (unsigned region = 0; region < TLSCOST_MAX_REGIONS; region++) {
        if (tallies.selected->taken[region] != 0) {
            tlscost_report(output, "taken region=%u interrupts=%" PRIu32, region,
                           tallies.selected->taken[region]);
        }
    }
    tlscost_caps_report(output);
}
