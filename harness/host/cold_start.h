#ifndef TLSCOST_COLD_START_H
#define TLSCOST_COLD_START_H

/* Leaves callgrind's caches and branch predictors knowing nothing of what ran before.
 * Its own request for that would also discard the translated code, which is what a worker keeps. */
void tlscost_cold_start(void);

/* Does nothing, but callgrind is told to zero its counts on entry. */
void tlscost_zero_counts(void);

#endif
