/* All that a new emulated core must supply. */
#ifndef TLSCOST_CORE_H
#define TLSCOST_CORE_H

#include "device/board.h"

/* Starts a counter of instructions. */
tlscost_clock tlscost_core_clock(void);

extern const tlscost_timer tlscost_core_timer;

#endif
