#include "serial.h"

#include <esp_err.h>
#include <freertos/FreeRTOS.h>
#include <sdkconfig.h>

/* Holds a few commands, or the pings of a test case that takes half an hour. */
#define RECEIVE_BYTES 2048

#if CONFIG_ESP_CONSOLE_USB_SERIAL_JTAG

#include <driver/usb_serial_jtag.h>

#define SEND_BYTES 256U

void tlscost_serial_open(void)
{
    usb_serial_jtag_driver_config_t buffers = {.tx_buffer_size = SEND_BYTES,
                                               .rx_buffer_size = RECEIVE_BYTES};
    ESP_ERROR_CHECK(usb_serial_jtag_driver_install(&buffers));
}

static int receive_byte(unsigned char *byte)
{
    return usb_serial_jtag_read_bytes(byte, 1, portMAX_DELAY);
}

/* The driver takes nothing of a piece that is larger than its buffer. */
static int send_some(const char *bytes, size_t size)
{
    const size_t piece = size < SEND_BYTES ? size : SEND_BYTES;
    const int count = usb_serial_jtag_write_bytes(bytes, piece, portMAX_DELAY);
    ESP_ERROR_CHECK(usb_serial_jtag_wait_tx_done(portMAX_DELAY));
    return count;
}

#else

#include <driver/uart.h>

/* The SDK's start-up has set the console's pins and its 115200 baud. */
void tlscost_serial_open(void)
{
    ESP_ERROR_CHECK(uart_driver_install(UART_NUM_0, RECEIVE_BYTES, 0, 0, NULL, 0));
}

static int receive_byte(unsigned char *byte)
{
    return uart_read_bytes(UART_NUM_0, byte, 1, portMAX_DELAY);
}

static int send_some(const char *bytes, size_t size)
{
    const int count = uart_write_bytes(UART_NUM_0, bytes, size);
    ESP_ERROR_CHECK(uart_wait_tx_done(UART_NUM_0, portMAX_DELAY));
    return count;
}

#endif

int tlscost_serial_read(void)
{
    unsigned char byte = 0;
    while (receive_byte(&byte) != 1) {
    }
    return byte;
}

void tlscost_serial_write(const char *bytes, size_t size)
{
    for (size_t sent = 0; sent < size;) {
        const int count = send_some(bytes + sent, size - sent);
        ESP_ERROR_CHECK(count > 0 ? ESP_OK : ESP_FAIL);
        sent += (size_t)count;
    }
}
