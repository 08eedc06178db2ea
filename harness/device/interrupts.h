/* A load of periodic interrupts, and the count of those that fell into measured work. */
#ifndef TLSCOST_INTERRUPTS_H
#define TLSCOST_INTERRUPTS_H

#include "core/report.h"
#include "counter.h"

/* Reads `interrupts=PERIOD,DIVISIONS,INSTRUCTIONS` from a command, and measures what one costs.
 * Without that field there is no load, and starting or stopping it does nothing. Returns NULL, or
 * one word for why the command is refused. */
const char *tlscost_interrupts_prepare(const char *command, const tlscost_board *board,
                                       tlscost_counter *counter);
bool tlscost_has_interrupts(void);

/* An `interrupts` line, with the period and the cost of one, if there is a load. */
void tlscost_interrupts_report(tlscost_output_fn output);

void tlscost_interrupts_start(void);
void tlscost_interrupts_stop(void);

/* Under a load, stands in for tlscost_counter_read. Returns the number of interrupts whose cost is
 * in the counts since the reading before. */
uint32_t tlscost_interrupts_read(uint64_t *value);

#endif
