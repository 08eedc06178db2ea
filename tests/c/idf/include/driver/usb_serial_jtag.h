#ifndef STUB_DRIVER_USB_SERIAL_JTAG_H
#define STUB_DRIVER_USB_SERIAL_JTAG_H

#include <esp_err.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t rx_buffer_size;
    uint32_t tx_buffer_size;
} usb_serial_jtag_driver_config_t;

esp_err_t usb_serial_jtag_driver_install(usb_serial_jtag_driver_config_t *buffers);
int usb_serial_jtag_read_bytes(void *bytes, uint32_t size, uint32_t patience);
int usb_serial_jtag_write_bytes(const void *bytes, size_t size, uint32_t patience);
esp_err_t usb_serial_jtag_wait_tx_done(uint32_t patience);

#endif
