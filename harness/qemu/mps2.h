/* The port for any of QEMU's MPS2 machines, whose Cortex-M has no counter of instructions. With
 * `-icount shift=7` each takes 128 ns, over two ticks of a timer, so rounding gives the exact
 * count.
 *
 * A machine's file defines these, and then includes this one:
 *   TIMERS, FPGA_IO   the addresses of the two APB timers and of the FPGA's registers
 *   ALARM_LINE        the second timer's interrupt
 *   TIMER_HZ          the timers' clock
 *   TICKS             how many ticks pass in INSTRUCTIONS instructions, which must divide 100 */
#include "core.h"

/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
#define REGISTER(address) (*(volatile uint32_t *)(address))
#define TIMER_CONTROL REGISTER(TIMERS)
#define TIMER_VALUE REGISTER(TIMERS + 0x4U)
#define TIMER_RELOAD REGISTER(TIMERS + 0x8U)
#define CENTISECONDS REGISTER(FPGA_IO + 0x14U)

/* The second timer makes the interrupts. */
#define ALARM_CONTROL REGISTER(TIMERS + 0x1000U)
#define ALARM_VALUE REGISTER(TIMERS + 0x1004U)
#define ALARM_RELOAD REGISTER(TIMERS + 0x1008U)
#define ALARM_CLEAR REGISTER(TIMERS + 0x100CU)
#define ALARM_ON_WITH_INTERRUPT 9U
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
    return (uint64_t)CENTISECONDS * (TIMER_HZ / 100);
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
    return (tlscost_clock){ticks, {TICKS, INSTRUCTIONS}, rough_ticks, spin, 0};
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
    ALARM_RELOAD = period / INSTRUCTIONS * TICKS - 1;
    ALARM_VALUE = first / INSTRUCTIONS * TICKS;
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
