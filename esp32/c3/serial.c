#include "serial.h"

#include "registers.h"

#include <stdbool.h>

/* About half a second. With no program on the other side, USB never takes a packet. */
#define USB_PATIENCE 2000000U

static bool uses_uart = true;
static bool uses_usb = true;

int tlscost_serial_read(void)
{
    for (;;) {
        if (REGISTER(USB_SERIAL_JTAG_EP1_CONF) & USB_SERIAL_JTAG_SERIAL_OUT_EP_DATA_AVAIL) {
            uses_usb = true;
            uses_uart = false;
            return (int)(REGISTER(USB_SERIAL_JTAG_EP1) & 0xFFU);
        }
        if (REGISTER(UART_STATUS) & UART_RXFIFO_CNT_V) {
            uses_usb = false;
            uses_uart = true;
            return (int)(REGISTER(UART_FIFO) & 0xFFU);
        }
    }
}

static uint32_t uart_backlog(void)
{
    return REGISTER(UART_STATUS) >> UART_TXFIFO_CNT_S & UART_TXFIFO_CNT_V;
}

/* Gives USB up, until its next command, if the other side does not read. */
static bool usb_has_room(void)
{
    uint32_t tries = 0;
    while (uses_usb &&
           !(REGISTER(USB_SERIAL_JTAG_EP1_CONF) & USB_SERIAL_JTAG_SERIAL_IN_EP_DATA_FREE)) {
        uses_usb = ++tries < USB_PATIENCE;
    }
    return uses_usb;
}

void tlscost_serial_write(const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (uses_uart) {
            while (uart_backlog() >= SOC_UART_FIFO_LEN - 1) {
            }
            REGISTER(UART_FIFO) = (unsigned char)bytes[i];
        }
        if (usb_has_room()) {
            REGISTER(USB_SERIAL_JTAG_EP1) = (unsigned char)bytes[i];
        }
        /* A full packet goes by itself, but the host holds it back until a shorter one follows. */
        if (bytes[i] == '\n' && usb_has_room()) {
            REGISTER(USB_SERIAL_JTAG_EP1_CONF) = USB_SERIAL_JTAG_WR_DONE;
        }
    }
}

void tlscost_serial_drain(void)
{
    (void)usb_has_room();
    while (uart_backlog() > 0) {
    }
}
