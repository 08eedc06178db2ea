/* Takes jobs from the profiler, so that one start of Valgrind serves many cells.
 *
 * Standard input is a packet socket. A packet holds a job's arguments, each closed by a NUL, and
 * may carry the socket to the other peer. Every job's output closes with an `end` line.
 * Jobs run in this process until one named `freeze`. That empties the simulated caches, and from
 * then on each job runs in a fork, so all start from the same state. */
#ifndef TLSCOST_WORKER_H
#define TLSCOST_WORKER_H

#include "core/scenario.h"

bool tlscost_serve_profiler(tlscost_role role);

#endif
