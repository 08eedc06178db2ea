/* The jobs that callgrind counts. */
#ifndef TLSCOST_SIMULATION_H
#define TLSCOST_SIMULATION_H

#include "host/options.h"

/* A connection. With `calls`, each long call must equal the next recording there, whose result
 * it is handed; with none, all is computed. */
bool tlscost_simulate_connection(const tlscost_options *options);

/* Computes the recordings in `calls` one by one. Only the last is counted; the others warm up. */
bool tlscost_simulate_calls(const tlscost_options *options);

#endif
