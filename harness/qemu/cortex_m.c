/* Cortex-M on QEMU's MPS2 boards, which have no counter of instructions. With `-icount shift=7`
 * each takes 128 ns, or 3.2 ticks of the 25 MHz timer, so that rounding gives the exact count. */
#include "core.h"

#define REGISTER(address)                                                                          \
    (*(volatile uint32_t *)(address)) /* NOLINT(performance-no-int-to-ptr)                         \
                                       */
#define TIMER_CONTROL REGISTER(0x40000000U)
#define TIMER_VALUE REGISTER(0x40000004U)
#define TIMER_RELOAD REGISTER(0x40000008U)
#define CENTISECONDS REGISTER(0x40028014U)
#define TICKS_PER_CENTISECOND 250000U

static uint32_t ticks(void)
{
    return ~TIMER_VALUE;
}

static uint64_t rough_ticks(void)
{
    return (uint64_t)CENTISECONDS * TICKS_PER_CENTISECOND;
}

static void spin(uint32_t rounds)
{
    __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b" : "+l"(rounds) : : "cc");
}

tlscost_clock tlscost_core_clock(void)
{
    TIMER_RELOAD = UINT32_MAX;
    TIMER_VALUE = UINT32_MAX;
    TIMER_CONTROL = 1;
    return (tlscost_clock){ticks, {16, 5}, rough_ticks, spin, 0};
}
