/* The handshakes as a device's program: client and server take turns in one thread, each under
 * meters of its own. Nothing is printed until both have finished. */
#include "core/seeded.h"
#include "device/load.h"
#include "device/memory.h"
#include "device/program.h"
#include "device/request.h"
#include "hooks.h"
#include "wire.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define LINE_BYTES 200

typedef struct {
    tlscost_scenario scenario;
    tlscost_wire_end end;
    tlscost_probes probes;
    tlscost_heap heap;
    tlscost_stack stack;
    tlscost_peaks sealed;
    tlscost_peer peer;
    size_t shared_bytes; /* of the heap: what the library shares, which outlives the peer */
    int result;
} side;

typedef struct {
    tlscost_meter meter;
    unsigned region;
    tlscost_work_fn work;
    void *argument;
} counted_work;

tlscost_memory tlscost_device_memory;

static tlscost_wire wire;
static side sides[2];
static tlscost_request request;

/* A configuration may hold one peer only. TLSCOST_DEFAULT_PEER is then the other one's role, which
 * runs on a second build of the library. */
static const tlscost_tls *tls_of(const side *self)
{
#if defined(TLSCOST_DEFAULT_PEER)
    extern const tlscost_tls tlscost_default_peer_tls;
    if (self == &sides[TLSCOST_DEFAULT_PEER]) {
        return &tlscost_default_peer_tls;
    }
#endif
    (void)self;
    return &tlscost_linked_tls;
}

static side *side_of(const void *probes)
{
    return &sides[probes == &sides[TLSCOST_SERVER].probes];
}

static int count(void *argument)
{
    const counted_work *job = argument;
    return job->meter.measure(job->meter.context, job->region, job->work, job->argument);
}

/* The stack is painted and read outside the counted interval, so one pass gives both. */
static int measure(void *context, unsigned region, tlscost_work_fn work, void *argument)
{
    side *self = side_of(context);
    counted_work job = {tlscost_probes_meter(context), region, work, argument};
    tlscost_load_enter(region);
    return tlscost_stack_run(&self->stack, 0, count, &job);
}

static void restart(void *context)
{
    side *self = side_of(context);
    tlscost_probes_meter(context).restart(context);
    tlscost_heap_forget_peak(&self->heap);
    self->stack.peak = 0;
    tlscost_load_watch(&self->probes);
    tlscost_memory_reclaim();
}

static void seal(void *context)
{
    side *self = side_of(context);
    self->sealed = tlscost_peaks_of(&self->heap, &self->stack);
    tlscost_load_seal();
}

static int depth_of_work(void *stack)
{
    return (int)(((tlscost_stack *)stack)->top - (uintptr_t)__builtin_dwarf_cfa());
}

static void select_side(side *self)
{
    tlscost_device_memory.meter = &self->heap;
    tlscost_load_select((tlscost_role)(self - sides));
    tlscost_hooks_attach(&self->probes);
}

static void init_probes(side *self, tlscost_counter *counter)
{
    tlscost_probes_init(&self->probes, tlscost_counter_read, counter, 1);
    select_side(self);
    tlscost_load_watch(&self->probes);
}

static void begin(side *self, tlscost_role role, tlscost_counter *counter, size_t stack_bytes)
{
    self->scenario = request.scenario;
    self->scenario.role = role;
    self->end = (tlscost_wire_end){&wire, tlscost_seeded_state(request.seed, role)};
    self->sealed = (tlscost_peaks){0};
    self->result = TLSCOST_WANT_READ;
    tlscost_stack_init(&self->stack, stack_bytes);
    init_probes(self, counter);
    const tlscost_port port = tlscost_wire_port(&self->end);
    tlscost_meter meter = tlscost_probes_meter(&self->probes);
    meter.measure = measure;
    meter.restart = restart;
    meter.seal = seal;
    tlscost_peer_init(&self->peer, tls_of(self), &self->scenario, &port, &meter, wire.bytes,
                      TLSCOST_FULL_RECORD_BYTES);
}

static bool is_waiting(const side *self)
{
    return self->result == TLSCOST_WANT_READ || self->result == TLSCOST_WANT_WRITE;
}

/* Ends when both are done, one has failed, or a whole round has moved no byte. */
static void take_turns(void)
{
    size_t bytes_moved = 0;
    do {
        bytes_moved = wire.bytes_moved;
        for (side *self = sides; self < sides + 2; self++) {
            if (is_waiting(self)) {
                select_side(self);
                self->result = tlscost_peer_run(&self->peer);
            }
            if (self->result != 0 && !is_waiting(self)) {
                return;
            }
        }
    } while (wire.bytes_moved != bytes_moved);
}

static void report(side *self, const side *other, tlscost_output_fn output)
{
    const bool was_left_waiting = is_waiting(self) && other->result != 0 && !is_waiting(other);
    tlscost_report(output, "peer role=%s",
                   self->scenario.role == TLSCOST_CLIENT ? "client" : "server");
    if (!was_left_waiting) {
        tlscost_report_peer(output, &self->peer, self->result);
    }
    if (self->result == 0) {
        tlscost_report_functions(output, &self->probes, tls_of(self)->function_name);
        tlscost_report_spans(output, &self->probes);
    }
    select_side(self);
    tlscost_load_report_peer(output);
    tlscost_peer_free(&self->peer);
    if (self->stack.overflowed || self->probes.overflowed ||
        self->heap.in_use != self->shared_bytes) {
        tlscost_report(output, "failed message=%s",
                       self->stack.overflowed    ? "the stack grew past the part that is watched"
                       : self->probes.overflowed ? "too many probed calls to measure"
                                                 : "some heap was never freed");
    } else if (self->result == 0) {
        tlscost_peaks peaks =
            self->sealed.heap != 0 ? self->sealed : tlscost_peaks_of(&self->heap, &self->stack);
        /* The meters' own frames lie under every reading. */
        peaks.stack -= (size_t)measure(&self->probes, 0, depth_of_work, &self->stack);
        tlscost_report_memory(output, peaks);
    }
}

/* Peers of one library share such things as a store of keys, and each alone would need one. */
static void open_shared(const tlscost_scenario *scenario)
{
    for (side *self = sides; self < sides + 2; self++) {
        tlscost_load_select((tlscost_role)(self - sides));
        if (self > sides && tls_of(self) == tls_of(sides)) {
            self->heap = sides->heap;
            tlscost_load_reserve(self->heap.in_use);
        } else {
            self->heap = (tlscost_heap){0};
            tlscost_device_memory.meter = &self->heap;
            tls_of(self)->open_shared(scenario);
            tlscost_heap_forget_peak(&self->heap);
        }
        self->shared_bytes = self->heap.in_use;
    }
}

static uintptr_t trace(tlscost_work_fn work)
{
    return tlscost_hooks_trace(&sides->probes, work);
}

void tlscost_program_run(tlscost_counter *counter, size_t stack_bytes, tlscost_output_fn output)
{
    tlscost_device_memory = (tlscost_memory){.meter = &sides[0].heap};
    (void)tlscost_memory_begin();
    tlscost_set_fixed_time((time_t)request.time);
    tlscost_probes_init(&sides->probes, tlscost_counter_read, counter, 1);
    for (side *self = sides; self < sides + 2; self++) {
        (void)tls_of(self)->prepare();
        tls_of(self)->library->use_clock(tlscost_fixed_time, NULL);
        tls_of(self)->locate_functions(trace);
    }
    init_probes(sides, counter);
    const tlscost_decimal overhead = tlscost_in_decimal(tlscost_hooks_overhead(&sides->probes));

    const size_t free_bytes = tlscost_memory_begin();
    tlscost_load_open_heaps();
    open_shared(&request.scenario);
    wire.written = wire.read = 0;
    wire.has_datagrams = tlscost_is_dtls(&request.scenario.variant);
    begin(&sides[TLSCOST_CLIENT], TLSCOST_CLIENT, counter, stack_bytes);
    begin(&sides[TLSCOST_SERVER], TLSCOST_SERVER, counter, stack_bytes);
    const tlscost_clock *clock = counter->clock;
    const uint64_t rough_before = clock->rough_ticks();
    const uint32_t ticks_before = clock->ticks();
    tlscost_load_start();
    take_turns();
    tlscost_load_stop();
    const uint32_t ticks = clock->ticks() - ticks_before;
    const tlscost_decimal rough = tlscost_in_decimal(clock->rough_ticks() - rough_before);

    /* A counter that stood still, as it does while a core sleeps, falls behind the second clock. */
    tlscost_report(output, "clock ticks=%" PRIu32 " rough_ticks=%s", ticks, rough.text);
    tlscost_report(output, "overhead counts=%s", overhead.text);
    tlscost_report(output, "heap free_bytes=%zu needed_bytes=%zu exhausted=%s", free_bytes,
                   tlscost_memory_needed(), tlscost_device_memory.exhausted ? "yes" : "no");
    report(&sides[TLSCOST_CLIENT], &sides[TLSCOST_SERVER], output);
    report(&sides[TLSCOST_SERVER], &sides[TLSCOST_CLIENT], output);
    for (side *self = sides; self < sides + 2; self++) {
        select_side(self);
        tls_of(self)->close_shared();
    }
    tlscost_load_close_heaps();
}

const char *tlscost_program_read(const char *command, tlscost_store store)
{
    return tlscost_read_request(command, store, &request);
}

void tlscost_program_use_allocator(void *(*allocate)(size_t, size_t), void (*release)(void *))
{
    tls_of(&sides[TLSCOST_CLIENT])->library->use_allocator(allocate, release);
    tls_of(&sides[TLSCOST_SERVER])->library->use_allocator(allocate, release);
}

static bool has_suite(const tlscost_tls *tls, int id)
{
    tlscost_needs needs;
    const int *listed = tls->suites();
    while (*listed != 0 && *listed != id) {
        listed++;
    }
    return *listed != 0 && tls->suite_needs(id, NULL, &needs);
}

void tlscost_program_list(tlscost_output_fn output)
{
    char ids[LINE_BYTES + sizeof ",65535"] = "";
    for (const int *id = tlscost_linked_tls.suites(); *id != 0; id++) {
        const size_t length = strlen(ids);
        if (has_suite(tls_of(&sides[TLSCOST_CLIENT]), *id) &&
            has_suite(tls_of(&sides[TLSCOST_SERVER]), *id)) {
            (void)snprintf(ids + length, sizeof ids - length, ",%d", *id);
        }
        if (ids[0] != '\0' && (strlen(ids) >= LINE_BYTES || id[1] == 0)) {
            tlscost_report(output, "suites ids=%s", ids + 1);
            ids[0] = '\0';
        }
    }
}
