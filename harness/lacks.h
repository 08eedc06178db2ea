#ifndef TLSCOST_LACKS_H
#define TLSCOST_LACKS_H

#include "scenario.h"

/* NULL, or the first thing that the scenario asks for and this build of mbedTLS lacks. */
const char *tlscost_lack(const tlscost_scenario *scenario);

#endif
