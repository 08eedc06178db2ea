/* Numbered functions that do nothing but call their argument. In a call graph, they tell apart
 * work that runs through the same code. */
#ifndef TLSCOST_LANDMARKS_H
#define TLSCOST_LANDMARKS_H

#include "core/port.h"

#define TLSCOST_MAX_LANDMARKS 50

/* A tlscost_meter's `measure`. Callgrind collects only inside `tlscost_region_N`. */
int tlscost_in_region(void *context, unsigned region, tlscost_work_fn work, void *argument);

/* `tlscost_reused_N` marks where the events of a connection's Nth recorded call belong. */
extern int (*const TLSCOST_REUSED_LANDMARKS[TLSCOST_MAX_LANDMARKS])(tlscost_work_fn, void *);

#endif
