/* The primitives as a device's program, in place of the handshakes. */
#include "device/load.h"
#include "device/memory.h"
#include "device/program.h"
#include "runner.h"

#include <inttypes.h>

tlscost_memory tlscost_device_memory;

static tlscost_primitive_request request;
static size_t free_bytes;
/* Until then no cap holds: a verifier's input is a signature, which takes more heap to make. */
static bool is_sampling;

void tlscost_program_use_allocator(void *(*allocate)(size_t, size_t), void (*release)(void *))
{
    tlscost_linked_library.use_allocator(allocate, release);
}

static void empty_heap(tlscost_heap *meter)
{
    tlscost_load_close_heaps();
    free_bytes = tlscost_memory_begin();
    if (is_sampling) {
        tlscost_load_open_heaps();
    }
    tlscost_device_memory.meter = meter;
}

static int measure(void *probes, unsigned region, tlscost_work_fn work, void *argument)
{
    tlscost_load_enter(region);
    return tlscost_probes_meter(probes).measure(probes, region, work, argument);
}

static void restart(void *probes)
{
    tlscost_probes_meter(probes).restart(probes);
    tlscost_load_watch(probes);
    is_sampling = true;
}

void tlscost_program_list(tlscost_output_fn output)
{
    tlscost_list_operations(output);
}

const char *tlscost_program_read(const char *command, tlscost_store store)
{
    return tlscost_read_primitive_request(command, store, &request);
}

void tlscost_program_run(tlscost_counter *counter, size_t stack_bytes, tlscost_output_fn output)
{
    static tlscost_probes probes;
    const tlscost_clock *clock = counter->clock;
    tlscost_device_memory.exhausted = false;
    is_sampling = false;
    tlscost_probes_init(&probes, tlscost_counter_read, counter, 1);
    /* An operation bears the load of a client. */
    tlscost_load_select(TLSCOST_CLIENT);
    const tlscost_meter meter = {.context = &probes, .measure = measure, .restart = restart};
    const tlscost_runner runner = {meter, empty_heap, stack_bytes, output};

    const uint64_t rough_before = clock->rough_ticks();
    const uint32_t ticks_before = clock->ticks();
    tlscost_load_start();
    const bool is_measured = tlscost_measure_operation(&request, &runner);
    tlscost_load_stop();
    const uint32_t ticks = clock->ticks() - ticks_before;
    const tlscost_decimal rough = tlscost_in_decimal(clock->rough_ticks() - rough_before);

    tlscost_report(output, "clock ticks=%" PRIu32 " rough_ticks=%s", ticks, rough.text);
    tlscost_report(output, "heap free_bytes=%zu exhausted=%s", free_bytes,
                   tlscost_device_memory.exhausted ? "yes" : "no");
    if (is_measured) {
        tlscost_report_spans(output, &probes);
    }
    tlscost_load_report_peer(output);
    tlscost_load_close_heaps();
}
