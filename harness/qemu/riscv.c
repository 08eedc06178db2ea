/* RV32 on QEMU's `virt` board. With `-icount shift=0`, minstret counts instructions exactly. */
#include "device/riscv.h"
#include "core.h"

#define MINSTRET 0xB02
#define MINSTRETH 0xB82

#define MSTATUS 0x300
#define MIE 0x304
#define MTVEC 0x305
#define MCAUSE 0x342
#define INTERRUPTS_ON (1U << 3U)
#define TIMER_INTERRUPT_ON (1U << 7U)
#define TIMER_CAUSE 0x80000007U

/* The machine timer runs at 10 MHz, and an instruction takes a nanosecond. */
#define INSTRUCTIONS_PER_TICK 100U
#define MTIMECMP (*(volatile uint64_t *)0x02004000U) /* NOLINT(performance-no-int-to-ptr) */
#define MTIME (*(volatile uint64_t *)0x0200BFF8U)    /* NOLINT(performance-no-int-to-ptr) */

static struct {
    uint64_t due;
    uint32_t period;
    uintptr_t usual_handler;
} timer;

static uint32_t ticks(void)
{
    uint32_t low = 0;
    TLSCOST_READ_CSR(MINSTRET, low);
    return low;
}

static uint32_t wraps(void)
{
    uint32_t high = 0;
    TLSCOST_READ_CSR(MINSTRETH, high);
    return high;
}

static uint64_t all_ticks(void)
{
    uint32_t high = 0;
    uint32_t low = 0;
    do {
        high = wraps();
        low = ticks();
    } while (high != wraps());
    return (uint64_t)high << 32U | low;
}

tlscost_clock tlscost_core_clock(void)
{
    return (tlscost_clock){ticks, {1, 1}, all_ticks, tlscost_riscv_spin, 0};
}

__attribute__((interrupt, aligned(4))) static void on_trap(void)
{
    uint32_t cause = 0;
    TLSCOST_READ_CSR(MCAUSE, cause);
    if (cause != TIMER_CAUSE) {
        /* The fault comes again, and then reaches the C library's handler. */
        TLSCOST_WRITE_CSR(MTVEC, timer.usual_handler);
        return;
    }
    timer.due += timer.period;
    MTIMECMP = timer.due;
    tlscost_interrupt_work();
}

static void hold(void)
{
    TLSCOST_CLEAR_CSR(MSTATUS, INTERRUPTS_ON);
}

static void release(void)
{
    TLSCOST_SET_CSR(MSTATUS, INTERRUPTS_ON);
}

/* Returns at a fixed place within a tick, so that what ran before moves no interrupt. */
static void await_tick(void)
{
    const uint32_t half = INSTRUCTIONS_PER_TICK / 2;
    const uint32_t wrap = (uint32_t)((UINT64_C(1) << 32U) % INSTRUCTIONS_PER_TICK);
    const uint32_t past =
        (ticks() % INSTRUCTIONS_PER_TICK + wraps() * wrap) % INSTRUCTIONS_PER_TICK;
    tlscost_riscv_spin(half - past / 2);
    __asm__ volatile("bnez %0, 1f\n nop\n1:" : : "r"(past % 2));
}

static void start(uint32_t first, uint32_t period)
{
    TLSCOST_READ_CSR(MTVEC, timer.usual_handler);
    TLSCOST_WRITE_CSR(MTVEC, (uintptr_t)on_trap);
    await_tick();
    timer.period = period / INSTRUCTIONS_PER_TICK;
    timer.due = MTIME + first / INSTRUCTIONS_PER_TICK;
    MTIMECMP = timer.due;
    TLSCOST_SET_CSR(MIE, TIMER_INTERRUPT_ON);
    release();
}

static void stop(void)
{
    hold();
    TLSCOST_CLEAR_CSR(MIE, TIMER_INTERRUPT_ON);
    TLSCOST_WRITE_CSR(MTVEC, timer.usual_handler);
}

const tlscost_timer tlscost_core_timer = {start, stop, hold, release};
