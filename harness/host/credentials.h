/* Reads what a suite needs from a level's folder of keys. */
#ifndef TLSCOST_CREDENTIALS_H
#define TLSCOST_CREDENTIALS_H

#include "options.h"

/* The scenario points into static storage, which the next call overwrites. */
bool tlscost_load_scenario(tlscost_scenario *scenario, const tlscost_options *options);

bool tlscost_load_remote_client(tlscost_remote_client *remote, const tlscost_options *options);

#endif
