#include "interrupts.h"

#include "request.h"

#include <inttypes.h>

#define LEAST_PERIOD 1000U
#define MOST_PERIOD 1000000000U
#define MOST_DIVISIONS 1000000U
#define MOST_PERCENT_TAKEN 90U
/* A trial's interrupt is due after any reading of the counter, and before its loop ends. */
#define TRIAL_DUE 10000U
#define TRIAL_ROUNDS 10000U

enum { PERIOD, DIVISIONS, INSTRUCTIONS, SETTING_COUNT };

static struct {
    uint32_t settings[SETTING_COUNT];
    const tlscost_timer *timer; /* NULL without a load */
    tlscost_counter *counter;
    uint32_t cost;
    volatile uint32_t taken;
    const tlscost_clock *clock;
    tlscost_clock noting_clock;
    uint32_t noted[2]; /* `taken` at the counter's last two readings */
} load;

/* The operands never change, since the length of a division in software depends on them. */
void tlscost_interrupt_work(void)
{
    volatile float operands[] = {355.0F, 113.0F, 0.0F};
    for (uint32_t left = load.settings[DIVISIONS]; left > 0; left--) {
        operands[2] = operands[0] / operands[1];
    }
    load.clock->spin(1 + load.settings[INSTRUCTIONS] / 2);
    load.taken++;
}

/* No interrupt comes between the two figures, and none waits for longer than that takes. */
static uint32_t ticks_and_note(void)
{
    load.noted[0] = load.noted[1];
    load.timer->hold();
    const uint32_t ticks = load.clock->ticks();
    load.noted[1] = load.taken;
    load.timer->release();
    return ticks;
}

/* tlscost_counter_read ends an interval at its first reading, and starts one at its second. */
uint32_t tlscost_interrupts_read(uint64_t *value)
{
    const uint32_t at_start = load.noted[1];
    load.counter->clock = &load.noting_clock;
    tlscost_counter_read(load.counter, value);
    load.counter->clock = load.clock;
    return load.noted[0] - at_start;
}

/* Times a loop that holds one interrupt or none, as `first` is early or late. */
__attribute__((noinline)) static uint32_t time_trial(uint32_t first, uint32_t *taken)
{
    uint64_t before = 0;
    uint64_t after = 0;
    load.timer->start(first, MOST_PERIOD);
    (void)tlscost_interrupts_read(&before);
    load.clock->spin(TRIAL_ROUNDS);
    *taken = tlscost_interrupts_read(&after);
    load.timer->stop();
    return (uint32_t)(after - before);
}

const char *tlscost_interrupts_prepare(const char *command, const tlscost_board *board,
                                       tlscost_counter *counter)
{
    const uint32_t *settings = load.settings;
    load.timer = NULL;
    if (!tlscost_has_field(command, "interrupts")) {
        return NULL;
    }
    if (board->timer == NULL) {
        return "no_timer";
    }
    if (!tlscost_read_numbers(command, "interrupts", load.settings, SETTING_COUNT) ||
        settings[PERIOD] < LEAST_PERIOD || settings[PERIOD] > MOST_PERIOD ||
        settings[PERIOD] % TLSCOST_PERIOD_STEP != 0 || settings[DIVISIONS] > MOST_DIVISIONS ||
        settings[INSTRUCTIONS] > MOST_PERIOD / 10) {
        return "malformed";
    }
    load.timer = board->timer;
    load.counter = counter;
    load.clock = counter->clock;
    load.noting_clock = *load.clock;
    load.noting_clock.ticks = ticks_and_note;
    uint32_t none = 0;
    uint32_t one = 0;
    const uint32_t undisturbed = time_trial(MOST_PERIOD, &none);
    load.cost = time_trial(TRIAL_DUE, &one) - undisturbed;
    if (none != 0 || one != 1) {
        return "faulty_timer";
    }
    return load.cost > settings[PERIOD] / 100 * MOST_PERCENT_TAKEN ? "starved" : NULL;
}

bool tlscost_has_interrupts(void)
{
    return load.timer != NULL;
}

void tlscost_load_report(tlscost_output_fn output)
{
    if (tlscost_has_interrupts()) {
        tlscost_report(output, "interrupts period=%" PRIu32 " cost=%" PRIu32, load.settings[PERIOD],
                       load.cost);
    }
}

void tlscost_load_start(void)
{
    if (tlscost_has_interrupts()) {
        load.timer->start(load.settings[PERIOD], load.settings[PERIOD]);
    }
}

void tlscost_load_stop(void)
{
    if (tlscost_has_interrupts()) {
        load.timer->stop();
    }
}
