#include "device/frames.h"
#include "trial.h"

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
    const tlscost_meter *meter = &job->trial->runner->meter;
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
    return trial->runner->stack_bytes == 0 ? count(&job)
                                           : tlscost_stack_run(&stack, 0, count, &job);
}

/* Also gives the peaks of memory, which `confirm` must not raise. */
static bool take_sample(tlscost_trial *trial, const tlscost_primitive_request *request,
                        unsigned sample, tlscost_peaks *peaks)
{
    const tlscost_step run = request->operation->code->run;
    if (tlscost_trial_open(trial, request->operation) &&
        (!request->is_warm || tlscost_trial_judge(trial, "run", run(trial->state, &trial->call)))) {
        (void)count_step(trial, do_nothing, request->runs, 2 * sample);
        stack.peak = 0;
        const int result = count_step(trial, run, request->runs, 2 * sample + 1);
        *peaks = tlscost_peaks_of(&trial->heap, &stack);
        peaks->heap -= trial->generator_bytes;
        if (stack.overflowed) {
            (void)tlscost_trial_fail(trial, "the stack grew past the %zu bytes that are watched",
                                     trial->runner->stack_bytes - CLEARANCE_BYTES);
        }
        if (tlscost_trial_judge(trial, "run", result) && sample == request->samples - 1) {
            /* Before `confirm`, so that it is the same with and without the checks. */
            tlscost_report(trial->runner->output, "output size=%zu crc=%" PRIu32,
                           trial->call.output_size,
                           tlscost_crc32(0, trial->call.output, trial->call.output_size));
            (void)(request->is_checked && tlscost_trial_confirm(trial));
        }
    }
    return tlscost_trial_close(trial);
}

static bool measure(tlscost_trial *trial, const tlscost_primitive_request *request,
                    tlscost_peaks *peaks)
{
    const tlscost_operation *operation = request->operation;
    const tlscost_meter *meter = &trial->runner->meter;
    if (request->is_checked && tlscost_has_known_answer(operation) &&
        !tlscost_check_known_answer(trial, operation)) {
        return false;
    }
    if (!tlscost_lay_out_call(trial, request)) {
        return false;
    }
    tlscost_stack_init(&stack, trial->runner->stack_bytes);
    const size_t depth = (size_t)count_step(trial, give_depth, 1, 0);
    meter->restart(meter->context);
    for (unsigned sample = 0; sample < request->samples; sample++) {
        if (!take_sample(trial, request, sample, peaks)) {
            return false;
        }
    }
    peaks->stack = peaks->stack > depth ? peaks->stack - depth : 0;
    return !request->is_checked || tlscost_check_round_trip(trial, operation);
}

bool tlscost_measure_operation(const tlscost_primitive_request *request,
                               const tlscost_runner *runner)
{
    static tlscost_trial trial;
    const bool has_known_answer = tlscost_has_known_answer(request->operation);
    const bool has_round_trip = tlscost_has_round_trip(request->operation);
    tlscost_peaks peaks = {0};
    trial = (tlscost_trial){.runner = runner, .seed = request->seed};
    if (!has_known_answer && !has_round_trip) {
        (void)tlscost_trial_fail(&trial, "nothing checks it: give it a known answer, an operation "
                                         "that undoes it, or a `confirm` step");
    } else if (measure(&trial, request, &peaks)) {
        tlscost_report(runner->output, "measured checks=%s,%s context_bytes=%zu",
                       request->is_checked && has_known_answer ? "known_answer" : "",
                       request->is_checked && has_round_trip ? "round_trip" : "",
                       request->operation->state_bytes);
        tlscost_report_memory(runner->output, peaks);
        return true;
    }
    tlscost_report(runner->output, "failed message=%s", trial.fault);
    return false;
}
