#include "hooks.h"

#include <inttypes.h>

#define CALIBRATION_ROUNDS 9

static tlscost_probes *attached;

void tlscost_hooks_attach(tlscost_probes *probes)
{
    attached = probes;
}

/* The compiler fixes the symbols; the C names need not be reserved ones. */
void enter_hook(void *function, void *caller) __asm__("__cyg_profile_func_enter");
void leave_hook(void *function, void *caller) __asm__("__cyg_profile_func_exit");

/* An SDK may call the library before this program starts. */
__attribute__((noinline)) void enter_hook(void *function, void *caller)
{
    (void)caller;
    if (attached != NULL) {
        tlscost_probes_enter(attached, (uintptr_t)function);
    }
}

__attribute__((noinline)) void leave_hook(void *function, void *caller)
{
    (void)function;
    (void)caller;
    if (attached != NULL) {
        tlscost_probes_leave(attached);
    }
}

static void probe(tlscost_probes *scratch, tlscost_work_fn work)
{
    char names[CALIBRATION_ROUNDS];
    tlscost_probes_init(scratch, scratch->read, scratch->context, 1);
    tlscost_hooks_attach(scratch);
    const tlscost_meter meter = tlscost_probes_meter(scratch);
    (void)meter.measure(meter.context, 0, work, names);
}

uintptr_t tlscost_hooks_trace(tlscost_probes *scratch, tlscost_work_fn work)
{
    probe(scratch, work);
    return scratch->span_count > 1 ? scratch->spans[scratch->span_count - 1].name : 0;
}

static int call_empty_functions(void *argument)
{
    for (char *name = argument; name < (char *)argument + CALIBRATION_ROUNDS; name++) {
        enter_hook(name, NULL);
        leave_hook(name, NULL);
    }
    return 0;
}

/* The least of a few, since on a board an interrupt or a cold cache can only add. */
uint64_t tlscost_hooks_overhead(tlscost_probes *scratch)
{
    uint64_t least = UINT64_MAX;
    probe(scratch, call_empty_functions);
    for (int i = 1; i < scratch->span_count; i++) {
        least = scratch->spans[i].counts[0] < least ? scratch->spans[i].counts[0] : least;
    }
    return least;
}

void tlscost_report_functions(tlscost_output_fn output, const tlscost_probes *probes,
                              const char *(*name_of)(uintptr_t address))
{
    for (int i = 0; i < probes->span_count; i++) {
        const uintptr_t address = probes->spans[i].name;
        const char *name = name_of(address);
        int first = 0;
        while (probes->spans[first].name != address) {
            first++;
        }
        if (name != NULL && first == i && probes->spans[i].parent != TLSCOST_NO_SPAN) {
            tlscost_report(output, "function address=%" PRIuPTR " name=%s", address, name);
        }
    }
}
