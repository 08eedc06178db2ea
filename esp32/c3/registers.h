/* The ESP32-C3 registers that the image uses. Names and values are those of ESP-IDF 5.5's `soc`
 * and `hal` headers, less the `_REG`; a `_S` is a field's shift, and a `_V` its mask. */
#ifndef TLSCOST_C3_REGISTERS_H
#define TLSCOST_C3_REGISTERS_H

#include <stdint.h>

#define REGISTER(address)                                                                          \
    (*(volatile uint32_t *)(address)) /* NOLINT(performance-no-int-to-ptr)                         \
                                       */

#define UART_FIFO 0x60000000U
#define UART_STATUS 0x6000001CU
#define UART_RXFIFO_CNT_V 0x3FFU
#define UART_TXFIFO_CNT_S 16U
#define UART_TXFIFO_CNT_V 0x3FFU
#define SOC_UART_FIFO_LEN 128U

#define USB_SERIAL_JTAG_EP1 0x60043000U
#define USB_SERIAL_JTAG_EP1_CONF 0x60043004U
#define USB_SERIAL_JTAG_WR_DONE (1U << 0U)
#define USB_SERIAL_JTAG_SERIAL_IN_EP_DATA_FREE (1U << 1U)
#define USB_SERIAL_JTAG_SERIAL_OUT_EP_DATA_AVAIL (1U << 2U)

#define RTC_CNTL_OPTIONS0 0x60008000U
#define RTC_CNTL_SW_SYS_RST (1U << 31U)
#define RTC_CNTL_ANA_CONF 0x60008034U
#define RTC_CNTL_GLITCH_RST_EN (1U << 20U)
#define RTC_CNTL_WDTCONFIG0 0x60008090U
#define RTC_CNTL_WDTWPROTECT 0x600080A8U
#define RTC_CNTL_WDT_WKEY_VALUE 0x50D83AA1U
#define RTC_CNTL_SWD_CONF 0x600080ACU
#define RTC_CNTL_SWD_AUTO_FEED_EN (1U << 31U)
#define RTC_CNTL_SWD_WPROTECT 0x600080B0U
#define RTC_CNTL_SWD_WKEY_VALUE 0x8F1D312AU
#define RTC_CNTL_BROWN_OUT 0x600080D8U
#define RTC_CNTL_BROWN_OUT_ANA_RST_EN (1U << 28U)
#define RTC_CNTL_FIB_SEL 0x6000810CU
#define RTC_CNTL_FIB_GLITCH_RST (1U << 0U)
#define RTC_CNTL_FIB_BOD_RST (1U << 1U)

/* Of timer group 0, the only one that a boot from flash starts. */
#define TIMG_WDTCONFIG0 0x6001F048U
#define TIMG_WDT_CONF_UPDATE_EN (1U << 22U)
#define TIMG_WDTWPROTECT 0x6001F064U
#define TIMG_WDT_WKEY_VALUE 0x50D83AA1U

#define SYSTIMER_CONF 0x60023000U
#define SYSTIMER_TIMER_UNIT0_WORK_EN (1U << 30U)
#define SYSTIMER_UNIT0_OP 0x60023004U
#define SYSTIMER_TIMER_UNIT0_VALUE_VALID (1U << 29U)
#define SYSTIMER_TIMER_UNIT0_UPDATE (1U << 30U)
#define SYSTIMER_UNIT0_VALUE_HI 0x60023040U
#define SYSTIMER_UNIT0_VALUE_LO 0x60023044U

#define SYSTEM_PERIP_CLK_EN0 0x600C0010U
#define SYSTEM_SYSTIMER_CLK_EN (1U << 29U)
#define SYSTEM_SYSCLK_CONF 0x600C0058U
#define SYSTEM_PRE_DIV_CNT_V 0x3FFU
#define SYSTEM_SOC_CLK_SEL_S 10U
#define SYSTEM_SOC_CLK_SEL_V 0x3U

#define CSR_PCER_MACHINE 0x7E0
#define PCER_CYCLES (1U << 0U)
#define CSR_PCMR_MACHINE 0x7E1
#define PCMR_GLOBAL_EN (1U << 0U)
#define CSR_PCCR_MACHINE 0x7E2

#endif
