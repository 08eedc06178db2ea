#ifndef TLSCOST_WARM_UP_H
#define TLSCOST_WARM_UP_H

/* The accelerators' drivers make their locks and DMA channels at first use. This uses each, so
 * that the first cell after a reset is not billed for that. */
void tlscost_warm_up(void);

#endif
