/* UART0, as the boot ROM leaves it (115200 baud, from the crystal), and the built-in USB port.
 * A board has its connector on one of them, so answers go where the last command came from. */
#ifndef TLSCOST_C3_SERIAL_H
#define TLSCOST_C3_SERIAL_H

#include <stddef.h>

int tlscost_serial_read(void);
void tlscost_serial_write(const char *bytes, size_t size);
void tlscost_serial_drain(void);

#endif
