/* Repeats an operation whose second run on one state would do other work than its first. */
#ifndef TLSCOST_FRESH_STATES_H
#define TLSCOST_FRESH_STATES_H

#include "algorithm.h"

#include <stdint.h>

#define TLSCOST_MOST_FRESH_STATES 32

/* The same operation, but it prepares `count` states and its runs take them in turn. It holds
 * until the next call, and serves orders without checks. NULL if there is no room for them. */
const tlscost_operation *tlscost_on_fresh_states(const tlscost_operation *operation,
                                                 uint32_t count);

#endif
