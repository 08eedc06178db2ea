/* A connection under load: periodic interrupts, and a capped heap for each peer. What the command
 * did not ask for does nothing. A program with no room for this links stubs in its place. */
#ifndef TLSCOST_LOAD_H
#define TLSCOST_LOAD_H

#include "core/report.h"
#include "counter.h"

/* Returns NULL, or one word for why the command is refused. */
const char *tlscost_load_prepare(const char *command, const tlscost_board *board,
                                 tlscost_counter *counter);
/* An `interrupts` line, with the period and the cost of one. */
void tlscost_load_report(tlscost_output_fn output);

/* From a fresh heap, before the peers allocate, until they have freed all. */
void tlscost_load_open_heaps(void);
void tlscost_load_close_heaps(void);

void tlscost_load_start(void);
void tlscost_load_stop(void);

/* Whose work follows. The rest are for that peer. */
void tlscost_load_select(tlscost_role role);
/* From now on, counts the interrupts that these probes measure, from none. */
void tlscost_load_watch(tlscost_probes *probes);
void tlscost_load_enter(unsigned region);
/* Takes room for a block that the peer shares with the other, and would otherwise allocate. */
void tlscost_load_reserve(size_t bytes);
/* The connection is over, so what the harness allocates next needs no room under a cap. */
void tlscost_load_seal(void);
void tlscost_load_report_peer(tlscost_output_fn output);

#endif
