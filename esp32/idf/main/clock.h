/* The calling core's cycle counter, with the SDK's timer to count its wraps. */
#ifndef TLSCOST_CLOCK_H
#define TLSCOST_CLOCK_H

#include "device/board.h"

tlscost_clock tlscost_sdk_clock(void);

/* In a file of its own, as the only code here that needs the chip's instruction set. */
void tlscost_spin(uint32_t rounds);

#endif
