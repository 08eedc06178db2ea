#ifndef STUB_DRIVER_UART_H
#define STUB_DRIVER_UART_H

#include <esp_err.h>
#include <stddef.h>
#include <stdint.h>

enum { UART_NUM_0 };

esp_err_t uart_driver_install(int port, int receive_bytes, int send_bytes, int events, void *queue,
                              int flags);
int uart_read_bytes(int port, void *bytes, uint32_t size, uint32_t patience);
int uart_write_bytes(int port, const void *bytes, size_t size);
esp_err_t uart_wait_tx_done(int port, uint32_t patience);

#endif
