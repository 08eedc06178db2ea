/* Nothing is memoised: with SP math, callgrind gets through a handshake in about a second. */
#include "tls.h"

static void intercept(tlscost_work_fn handler)
{
    (void)handler;
}

const tlscost_memoiser tlscost_linked_memoiser = {.intercept = intercept};
