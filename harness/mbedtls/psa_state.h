/* PSA, which TLS 1.3 computes with, keeps its keys and its generator in global state.
 * In a build without it, these do nothing. */
#ifndef TLSCOST_PSA_STATE_H
#define TLSCOST_PSA_STATE_H

#include "core/scenario.h"
#include "features.h"

bool tlscost_uses_psa(const tlscost_scenario *scenario);

/* PSA's random bytes are the running peer's, and so are as seeded, or as real, as those. */
void tlscost_psa_draw_from(tlscost_generator *generator);

int tlscost_psa_start(void);

/* Starts it, and has it allocate its store of keys now. */
int tlscost_psa_make_store(void);

/* Before the heap is reset, once no peer is left. */
void tlscost_psa_stop(void);

#endif
