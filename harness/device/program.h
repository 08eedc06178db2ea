/* What a device does on `run`. A firmware links handshakes/, or else primitives/on_device.c. */
#ifndef TLSCOST_DEVICE_PROGRAM_H
#define TLSCOST_DEVICE_PROGRAM_H

#include "core/report.h"
#include "counter.h"

/* For `hello`: all that it can run. */
void tlscost_program_list(tlscost_output_fn output);

/* Hands an allocator to each build of the library in the program. */
void tlscost_program_use_allocator(void *(*allocate)(size_t, size_t), void (*release)(void *));

/* Returns NULL, or one word for why the command is refused. */
const char *tlscost_program_read(const char *command, tlscost_store store);

/* Runs the command that was read last. */
void tlscost_program_run(tlscost_counter *counter, size_t stack_bytes, tlscost_output_fn output);

#endif
