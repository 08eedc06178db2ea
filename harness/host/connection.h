/* One whole connection on the host, under the caller's meter. */
#ifndef TLSCOST_CONNECTION_H
#define TLSCOST_CONNECTION_H

#include "core/port.h"
#include "options.h"

/* Prints the peer's result lines. True only if all that was asked for was confirmed. */
bool tlscost_run_connection(const tlscost_options *options, const tlscost_meter *meter);

/* The client of a user's server. Its entropy and its clock are always the real ones. */
bool tlscost_run_remote_client(const tlscost_options *options, const tlscost_meter *meter);

#endif
