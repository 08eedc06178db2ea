#ifndef TLSCOST_WARM_UP_H
#define TLSCOST_WARM_UP_H

/* The accelerators' drivers make their locks and DMA channels at first use. This uses each, so
 * that the first test case after a reset does not pay for that. */
void tlscost_warm_up(void);

#endif
