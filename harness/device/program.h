/* What a device does on `run`. A firmware links one of handshakes.c and primitives/on_device.c. */
#ifndef TLSCOST_DEVICE_PROGRAM_H
#define TLSCOST_DEVICE_PROGRAM_H

#include "core/report.h"
#include "counter.h"

/* For the greeting: all that it can run. */
void tlscost_program_list(tlscost_output_fn output);

/* Returns NULL, or one word for why the command is refused. */
const char *tlscost_program_read(const char *command, tlscost_store store);

/* Runs the command that was read last. */
void tlscost_program_run(tlscost_counter *counter, size_t stack_bytes, tlscost_output_fn output);

#endif
