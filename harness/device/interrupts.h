/* A load of periodic interrupts, and the count of those that fell into measured work.
 * It supplies the functions of load.h that concern only interrupts. */
#ifndef TLSCOST_INTERRUPTS_H
#define TLSCOST_INTERRUPTS_H

#include "load.h"

/* Reads `interrupts=PERIOD,DIVISIONS,INSTRUCTIONS` from a command, and measures what one costs.
 * Without that field there is no load, and starting or stopping it does nothing. Returns NULL, or
 * one word for why the command is refused. */
const char *tlscost_interrupts_prepare(const char *command, const tlscost_board *board,
                                       tlscost_counter *counter);
bool tlscost_has_interrupts(void);

/* Under a load, replaces tlscost_counter_read. Returns the number of interrupts whose cost is
 * in the counts since the reading before. */
uint32_t tlscost_interrupts_read(uint64_t *value);

#endif
