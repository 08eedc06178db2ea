/* One cell on a device: client and server take turns in one thread, each under meters of its own.
 */
#ifndef TLSCOST_BOTH_PEERS_H
#define TLSCOST_BOTH_PEERS_H

#include "core/report.h"
#include "device/counter.h"
#include "device/request.h"

/* Prints nothing until both peers have finished. */
void tlscost_run_both_peers(const tlscost_request *request, tlscost_counter *counter,
                            size_t stack_bytes, tlscost_output_fn output);

#endif
