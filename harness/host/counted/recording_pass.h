/* A connection at native speed. It meters heap and stack, so that no other job has to. */
#ifndef TLSCOST_REHEARSAL_H
#define TLSCOST_REHEARSAL_H

#include "host/options.h"

typedef enum {
    TLSCOST_PLAIN,          /* long calls are left alone */
    TLSCOST_RECORD,         /* each is computed, recorded, and reported in a `call` line */
    TLSCOST_RECORD_OR_REUSE /* likewise, but one that is on record is not computed again */
} tlscost_rehearsal_mode;

bool tlscost_rehearse(const tlscost_options *options, tlscost_rehearsal_mode mode);

#endif
