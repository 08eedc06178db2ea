/* Both serial drivers, on standard input and output. Bytes go out only when they are waited for. */
#include "stub.h"

#include <driver/uart.h>
#include <driver/usb_serial_jtag.h>
#include <stdio.h>
#include <stdlib.h>

static enum { NO_DRIVER, UART, USB } installed;
static size_t usb_send_bytes;
static bool is_sending;

bool stub_is_sending(void)
{
    return is_sending;
}

static int receive(void *bytes, uint32_t size)
{
    const size_t count = fread(bytes, 1, size, stdin);
    if (count == 0) {
        exit(EXIT_SUCCESS);
    }
    return (int)count;
}

static int queue(const void *bytes, size_t size)
{
    is_sending = true;
    return (int)fwrite(bytes, 1, size, stdout);
}

static esp_err_t drain(void)
{
    is_sending = false;
    return fflush(stdout) == 0 ? ESP_OK : ESP_FAIL;
}

esp_err_t uart_driver_install(int port, int receive_bytes, int send_bytes, int events, void *queue,
                              int flags)
{
    (void)receive_bytes, (void)send_bytes, (void)events, (void)queue, (void)flags;
    installed = UART;
    return port == UART_NUM_0 ? ESP_OK : ESP_FAIL;
}

int uart_read_bytes(int port, void *bytes, uint32_t size, uint32_t patience)
{
    (void)patience;
    assert(installed == UART && port == UART_NUM_0);
    return receive(bytes, size);
}

int uart_write_bytes(int port, const void *bytes, size_t size)
{
    assert(installed == UART && port == UART_NUM_0);
    return queue(bytes, size);
}

esp_err_t uart_wait_tx_done(int port, uint32_t patience)
{
    (void)port, (void)patience;
    return drain();
}

esp_err_t usb_serial_jtag_driver_install(usb_serial_jtag_driver_config_t *buffers)
{
    installed = USB;
    usb_send_bytes = buffers->tx_buffer_size;
    return ESP_OK;
}

int usb_serial_jtag_read_bytes(void *bytes, uint32_t size, uint32_t patience)
{
    (void)patience;
    assert(installed == USB);
    return receive(bytes, size);
}

int usb_serial_jtag_write_bytes(const void *bytes, size_t size, uint32_t patience)
{
    (void)patience;
    assert(installed == USB);
    return size <= usb_send_bytes ? queue(bytes, size) : 0;
}

esp_err_t usb_serial_jtag_wait_tx_done(uint32_t patience)
{
    (void)patience;
    return drain();
}
