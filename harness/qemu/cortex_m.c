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

/* The second timer makes the interrupts. */
#define ALARM_CONTROL REGISTER(0x40001000U)
#define ALARM_VALUE REGISTER(0x40001004U)
#define ALARM_RELOAD REGISTER(0x40001008U)
#define ALARM_CLEAR REGISTER(0x4000100CU)
#define ALARM_ON_WITH_INTERRUPT 9U
#define ALARM_LINE 9U
#define NVIC_ENABLE REGISTER(0xE000E100U)
#define NVIC_CLEAR_PENDING REGISTER(0xE000E280U)
#define VECTOR_TABLE REGISTER(0xE000ED08U)
#define SYSTEM_VECTORS 16U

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

static void on_alarm(void)
{
    ALARM_CLEAR = 1;
    tlscost_interrupt_work();
}

static void hold(void)
{
    __asm__ volatile("cpsid i" : : : "memory");
}

static void release(void)
{
    __asm__ volatile("cpsie i" : : : "memory");
}

static void start(uint32_t first, uint32_t period)
{
    /* The C library's table has no entries for peripherals. */
    static uint32_t vectors[SYSTEM_VECTORS + ALARM_LINE + 1] __attribute__((aligned(256)));
    for (uint32_t i = 0; i < SYSTEM_VECTORS; i++) {
        vectors[i] = REGISTER(VECTOR_TABLE + i * sizeof *vectors);
    }
    vectors[SYSTEM_VECTORS + ALARM_LINE] = (uintptr_t)on_alarm;
    VECTOR_TABLE = (uintptr_t)vectors;
    ALARM_RELOAD = period / 5 * 16 - 1;
    ALARM_VALUE = first / 5 * 16;
    NVIC_ENABLE = 1U << ALARM_LINE;
    release();
    ALARM_CONTROL = ALARM_ON_WITH_INTERRUPT;
}

static void stop(void)
{
    hold();
    ALARM_CONTROL = 0;
    ALARM_CLEAR = 1;
    NVIC_CLEAR_PENDING = 1U << ALARM_LINE;
    release();
}

const tlscost_timer tlscost_core_timer = {start, stop, hold, release};
