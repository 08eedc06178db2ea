#include "checks.h"
#include "device/frames.h"

#include <inttypes.h>

/* More than the meter's frames take, and than the stack's brush leaves unpainted. */
#define CLEARANCE_BYTES 512

typedef struct {
    tlscost_trial *trial;
    tlscost_step step;
    uint32_t runs;
    unsigned region;
} counted_job;

/* Well below the meter, so that even the smallest frame of an operation is the deepest. */
static int repeat(void *argument)
{
    const counted_job *job = argument;
    volatile unsigned char clearance[CLEARANCE_BYTES];
    int result = 0;
    clearance[0] = 0;
    for (uint32_t i = 0; i < job->runs && result == 0; i++) {
        result = job->step(job->trial->state, &job->trial->call);
    }
    return result + clearance[0];
}

static int count(void *argument)
{
    counted_job *job = argument;
    const tlscost_meter *meter = &job->trial->bench->meter;
    return meter->measure(meter->context, job->region, repeat, job);
}

static int do_nothing(void *state, tlscost_call *call)
{
    (void)state, (void)call;
    return 0;
}

static tlscost_stack stack;

static int give_depth(void *state, tlscost_call *call)
{
    (void)state, (void)call;
    return (int)(stack.top - (uintptr_t)__builtin_dwarf_cfa());
}

__attribute__((noinline)) static int count_step(tlscost_trial *trial, tlscost_step step,
                                                uint32_t runs, unsigned region)
{
    counted_job job = {trial, step, runs, region};
    return trial->bench->stack_bytes == 0 ? count(&job) : tlscost_stack_run(&stack, 0, count, &job);
}

/* Also gives the peaks of memory, which `confirm` must not raise. */
static bool take_sample(tlscost_trial *trial, const tlscost_order *order, unsigned sample,
                        tlscost_peaks *peaks)
{
    const tlscost_step run = order->operation->code->run;
    if (tlscost_trial_open(trial, order->operation) &&
        (!order->is_warm || tlscost_trial_judge(trial, "run", run(trial->state, &trial->call)))) {
        (void)count_step(trial, do_nothing, order->runs, 2 * sample);
        stack.peak = 0;
        const int result = count_step(trial, run, order->runs, 2 * sample + 1);
        *peaks = tlscost_peaks_of(&trial->heap, &stack);
        peaks->heap -= trial->generator_bytes;
        if (stack.overflowed) {
            (void)tlscost_trial_fail(trial, "the stack grew past the %zu bytes that are watched",
                                     trial->bench->stack_bytes - CLEARANCE_BYTES);
        }
        if (tlscost_trial_judge(trial, "run", result) && sample == order->samples - 1) {
            /* Before `confirm`, so that it is the same with and without the checks. */
            tlscost_report(trial->bench->output, "output size=%zu crc=%" PRIu32,
                           trial->call.output_size,
                           tlscost_crc32(0, trial->call.output, trial->call.output_size));
            (void)(order->is_checked && tlscost_trial_confirm(trial));
        }
    }
    return tlscost_trial_close(trial);
}

static bool measure(tlscost_trial *trial, const tlscost_order *order, tlscost_peaks *peaks)
{
    const tlscost_operation *operation = order->operation;
    const tlscost_meter *meter = &trial->bench->meter;
    if (order->is_checked && tlscost_has_known_answer(operation) &&
        !tlscost_check_known_answer(trial, operation)) {
        return false;
    }
    if (!tlscost_lay_out_call(trial, order)) {
        return false;
    }
    tlscost_stack_init(&stack, trial->bench->stack_bytes);
    const size_t depth = (size_t)count_step(trial, give_depth, 1, 0);
    meter->restart(meter->context);
    for (unsigned sample = 0; sample < order->samples; sample++) {
        if (!take_sample(trial, order, sample, peaks)) {
            return false;
        }
    }
    peaks->stack = peaks->stack > depth ? peaks->stack - depth : 0;
    return !order->is_checked || tlscost_check_round_trip(trial, operation);
}

bool tlscost_measure_operation(const tlscost_order *order, const tlscost_bench *bench)
{
    static tlscost_trial trial;
    const bool has_known_answer = tlscost_has_known_answer(order->operation);
    const bool has_round_trip = tlscost_has_round_trip(order->operation);
    tlscost_peaks peaks = {0};
    trial = (tlscost_trial){.bench = bench, .seed = order->seed};
    if (!has_known_answer && !has_round_trip) {
        (void)tlscost_trial_fail(&trial, "nothing checks it: give it a known answer, an operation "
                                         "that undoes it, or a `confirm` step");
    } else if (measure(&trial, order, &peaks)) {
        tlscost_report(bench->output, "measured checks=%s,%s context_bytes=%zu",
                       order->is_checked && has_known_answer ? "known_answer" : "",
                       order->is_checked && has_round_trip ? "round_trip" : "",
                       order->operation->state_bytes);
        tlscost_report_memory(bench->output, peaks);
        return true;
    }
    tlscost_report(bench->output, "failed message=%s", trial.fault);
    return false;
}
