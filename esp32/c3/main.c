/* The ESP32-C3 without an SDK. The boot ROM loads all of it into SRAM, and no interrupt is on. */
#include "device/board.h"
#include "device/riscv.h"
#include "registers.h"
#include "serial.h"

#include <string.h>

/* The crystal. Faster clocks need analogue settings, for the PLL and the core's voltage, that only
 * the SDK knows. No flash or cache is in use, so the cycles should not depend on the clock. */
#define CLOCK_HZ 40000000U
#define WATCHED_STACK_BYTES 8192

#if defined(TLSCOST_WITH_LOAD)
#define FIRMWARE "bare-load"
#else
#define FIRMWARE "bare"
#endif

/* Enough for both peers' keys at level normal. Larger RSA keys need more heap than there is. */
static uint32_t store[8704 / sizeof(uint32_t)];

#define MSTATUS 0x300
#define MTVEC 0x305
#define MEPC 0x341
#define MCAUSE 0x342
#define VECTORED 1U

extern char bss_start[] __asm__("__bss_start");
extern char bss_end[] __asm__("__bss_end");
void tlscost_vectors(void);

static void stop_resets(void)
{
    REGISTER(RTC_CNTL_WDTWPROTECT) = RTC_CNTL_WDT_WKEY_VALUE;
    REGISTER(RTC_CNTL_WDTCONFIG0) = 0;
    REGISTER(RTC_CNTL_WDTWPROTECT) = 0;

    REGISTER(TIMG_WDTWPROTECT) = TIMG_WDT_WKEY_VALUE;
    REGISTER(TIMG_WDTCONFIG0) = TIMG_WDT_CONF_UPDATE_EN;
    REGISTER(TIMG_WDTWPROTECT) = 0;

    REGISTER(RTC_CNTL_SWD_WPROTECT) = RTC_CNTL_SWD_WKEY_VALUE;
    REGISTER(RTC_CNTL_SWD_CONF) |= RTC_CNTL_SWD_AUTO_FEED_EN;
    REGISTER(RTC_CNTL_SWD_WPROTECT) = 0;

    /* Before revision 3, these two detectors reset the chip without cause. */
    REGISTER(RTC_CNTL_FIB_SEL) &= ~(RTC_CNTL_FIB_GLITCH_RST | RTC_CNTL_FIB_BOD_RST);
    REGISTER(RTC_CNTL_ANA_CONF) &= ~RTC_CNTL_GLITCH_RST_EN;
    REGISTER(RTC_CNTL_BROWN_OUT) &= ~RTC_CNTL_BROWN_OUT_ANA_RST_EN;
}

static void start_clocks(void)
{
    REGISTER(SYSTEM_SYSCLK_CONF) &= ~SYSTEM_PRE_DIV_CNT_V;
    REGISTER(SYSTEM_SYSCLK_CONF) &= ~(SYSTEM_SOC_CLK_SEL_V << SYSTEM_SOC_CLK_SEL_S);
    REGISTER(SYSTEM_PERIP_CLK_EN0) |= SYSTEM_SYSTIMER_CLK_EN;
    REGISTER(SYSTIMER_CONF) |= SYSTIMER_TIMER_UNIT0_WORK_EN;
    TLSCOST_WRITE_CSR(CSR_PCER_MACHINE, PCER_CYCLES);
    /* This also clears the bit that would stop the counter at its maximum. */
    TLSCOST_WRITE_CSR(CSR_PCMR_MACHINE, PCMR_GLOBAL_EN);
}

static uint32_t cycles(void)
{
    uint32_t count = 0;
    TLSCOST_READ_CSR(CSR_PCCR_MACHINE, count);
    return count;
}

/* The system timer has 52 bits, and always runs at the crystal's 40 MHz divided by 2.5. */
static uint64_t rough_cycles(void)
{
    REGISTER(SYSTIMER_UNIT0_OP) = SYSTIMER_TIMER_UNIT0_UPDATE | SYSTIMER_TIMER_UNIT0_VALUE_VALID;
    while (!(REGISTER(SYSTIMER_UNIT0_OP) & SYSTIMER_TIMER_UNIT0_VALUE_VALID)) {
    }
    uint32_t low = 0;
    uint64_t high = 0;
    do {
        low = REGISTER(SYSTIMER_UNIT0_VALUE_LO);
        high = REGISTER(SYSTIMER_UNIT0_VALUE_HI);
    } while (low != REGISTER(SYSTIMER_UNIT0_VALUE_LO));
    return (high << 32U | low) * 5 / 2;
}

void tlscost_trap(void)
{
    uint32_t cause = 0;
    uint32_t address = 0;
    TLSCOST_READ_CSR(MCAUSE, cause);
    TLSCOST_READ_CSR(MEPC, address);
    tlscost_device_report_fault(cause, address);
    tlscost_serial_drain();
    for (;;) {
        REGISTER(RTC_CNTL_OPTIONS0) = RTC_CNTL_SW_SYS_RST;
    }
}

void tlscost_main(void)
{
    static const tlscost_board BOARD = {
        .chip = TLSCOST_CHIP,
        .firmware = FIRMWARE,
        .build = TLSCOST_BUILD,
        .optimisation = TLSCOST_OPTIMISATION,
        .accelerators = "none",
        .clock = {cycles, {1, 1}, rough_cycles, tlscost_riscv_spin, CLOCK_HZ},
        .store = {(unsigned char *)store, sizeof store},
        .stack_bytes = WATCHED_STACK_BYTES,
        .read = tlscost_serial_read,
        .write = tlscost_serial_write,
    };
    TLSCOST_WRITE_CSR(MSTATUS, 0U);
    TLSCOST_WRITE_CSR(MTVEC, (uintptr_t)tlscost_vectors | VECTORED);
    stop_resets();
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    tlscost_serial_drain();
    start_clocks();
    tlscost_device_serve(&BOARD);
}
