#include "jobs.h"

#include "core/report.h"
#include "host/connection.h"
#include "host/platform.h"
#include "recording.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#if defined(TLSCOST_DEEP_STACK)
#define STACK_CAPACITY ((size_t)128 * 1024)
#else
#define STACK_CAPACITY ((size_t)64 * 1024)
#endif

static tlscost_heap heap;
static tlscost_stack stack;
static tlscost_peaks sealed;
static tlscost_recording recording;
static tlscost_recording_mode pass_mode;
static uint64_t skipped_ns;
static unsigned call_count;

typedef struct {
    const tlscost_memoised_call *call;
    unsigned char *output;
    size_t size;
} draw;

static int perform_draw(void *argument)
{
    const draw *wanted = argument;
    return wanted->call->random(wanted->call->random_context, wanted->output, wanted->size);
}

static int record_draw(void *context, unsigned char *output, size_t size)
{
    const size_t depth = tlscost_stack_interrupt(&stack, (uintptr_t)__builtin_dwarf_cfa());
    int result = tlscost_stack_run(&stack, depth, perform_draw, &(draw){context, output, size});
    if (recording.draw_count < TLSCOST_MAX_DRAWS &&
        size <= sizeof recording.drawn.bytes - recording.drawn.size) {
        memcpy(recording.drawn.bytes + recording.drawn.size, output, size);
        recording.drawn.size += size;
        recording.draw_sizes[recording.draw_count++] = size;
    } else {
        result = TLSCOST_CALL_FAILED;
    }
    tlscost_stack_repaint(&stack);
    return result;
}

/* Computes the call under meters of its own, to learn what it adds to the connection's. */
static int compute(tlscost_memoised_call *call)
{
    const tlscost_heap outer_heap = heap;
    const size_t outer_stack_peak = stack.peak;
    tlscost_memoised_call original = *call;
    if (call->random != NULL) {
        call->random = record_draw;
        call->random_context = &original;
    }
    heap = (tlscost_heap){.in_use = heap.in_use, .peak = heap.in_use};
    stack.peak = 0;
    const uint64_t started_ns = tlscost_cpu_ns();
    const int result = tlscost_stack_run(&stack, 0, tlscost_linked_memoiser.compute, call);
    recording.cpu_ns = tlscost_cpu_ns() - started_ns;
    *call = original;
    recording.heap_rise = heap.peak - outer_heap.in_use;
    recording.heap_largest = heap.largest;
    recording.stack_depth = stack.peak - call->frame_bytes;
    tlscost_heap_note(&heap, outer_heap.peak, outer_heap.largest);
    stack.peak = outer_stack_peak;
    return result;
}

/* A call that draws from the generator is never found: its id covers bytes not yet drawn. */
static bool reuse(const tlscost_memoised_call *call)
{
    static tlscost_recording found;
    const tlscost_call_id id = tlscost_recording_id(&recording);
    if (pass_mode != TLSCOST_RECORD_OR_REUSE || !tlscost_recording_load(&found, id.text) ||
        !tlscost_states_equal(&found.inputs, &recording.inputs)) {
        return false;
    }
    recording = found;
    skipped_ns += found.cpu_ns;
    tlscost_heap_note(&heap, heap.in_use + found.heap_rise, found.heap_largest);
    return tlscost_linked_memoiser.restore_outputs(call, &found.outputs);
}

__attribute__((noinline)) static int record(tlscost_memoised_call *call)
{
    memset(&recording, 0, sizeof recording);
    if (!tlscost_linked_memoiser.save_inputs(call, &recording.inputs)) {
        return TLSCOST_CALL_FAILED;
    }
    const bool reused = reuse(call);
    const int result = reused ? 0 : compute(call);
    const tlscost_call_id id = tlscost_recording_id(&recording);
    if (result != 0) {
        return result;
    }
    if (!reused && !(tlscost_linked_memoiser.save_outputs(call, &recording.outputs) &&
                     tlscost_recording_store(&recording, id.text))) {
        (void)tlscost_fail("cannot record a memoised call: %s", strerror(errno));
        return TLSCOST_CALL_FAILED;
    }
    call_count++;
    tlscost_report(tlscost_print, "call id=%s family=%s cpu_ns=%" PRIu64, id.text, call->family,
                   recording.cpu_ns);
    return 0;
}

static int handle_call(void *argument)
{
    tlscost_memoised_call *call = argument;
    const size_t depth = tlscost_stack_interrupt(&stack, call->caller_stack);
    const int result = record(call);
    tlscost_stack_note(&stack, depth + recording.stack_depth);
    tlscost_stack_repaint(&stack);
    return result;
}

/* Valgrind, and some kernels, map the stack only as far as the stack pointer has been. */
__attribute__((noinline)) static void map_stack(void)
{
    volatile char reach[2 * STACK_CAPACITY];
    reach[0] = 0;
    (void)reach[0];
}

static int measure(void *context, unsigned region, tlscost_work_fn work, void *argument)
{
    (void)region;
    return tlscost_stack_run(context, 0, work, argument);
}

static void restart(void *context)
{
    (void)context;
    tlscost_heap_forget_peak(&heap);
    stack.peak = 0;
    if (pass_mode != TLSCOST_PLAIN) {
        tlscost_report(tlscost_print, "restart calls_before=%u", call_count);
    }
}

static void seal(void *context)
{
    (void)context;
    sealed = tlscost_peaks_of(&heap, &stack);
}

bool tlscost_run_recording_pass(const tlscost_options *options, tlscost_recording_mode mode)
{
    const uint64_t started_ns = tlscost_cpu_ns();
    pass_mode = mode;
    skipped_ns = 0;
    call_count = 0;
    sealed = (tlscost_peaks){0};
    tlscost_use_heap(&heap);
    map_stack();
    tlscost_stack_init(&stack, STACK_CAPACITY);
    tlscost_linked_memoiser.intercept(mode == TLSCOST_PLAIN ? NULL : handle_call);
    if (!tlscost_run_connection(options, &(tlscost_meter){.context = &stack,
                                                          .measure = measure,
                                                          .restart = restart,
                                                          .seal = seal})) {
        return false;
    }
    if (stack.overflowed) {
        return tlscost_fail("the stack grew past the %zu bytes that are watched", STACK_CAPACITY);
    }
    if (heap.in_use != 0) {
        return tlscost_fail("%zu bytes of heap were never freed", heap.in_use);
    }
    tlscost_report_memory(tlscost_print,
                          sealed.heap != 0 ? sealed : tlscost_peaks_of(&heap, &stack));
    if (mode != TLSCOST_PLAIN) {
        /* Only a guide to how long the other jobs will take: the meters are in it. */
        tlscost_report(tlscost_print, "effort cpu_ns=%" PRIu64,
                       tlscost_cpu_ns() - started_ns + skipped_ns);
    }
    return true;
}
