/* The console's port, through its driver, since stdio would change line endings. */
#ifndef TLSCOST_SERIAL_H
#define TLSCOST_SERIAL_H

#include <stddef.h>

/* The port's interrupt goes to the core that calls this. */
void tlscost_serial_open(void);

/* As board.h describes them. */
int tlscost_serial_read(void);
void tlscost_serial_write(const char *bytes, size_t size);

#endif
