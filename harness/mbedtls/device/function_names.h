#ifndef TLSCOST_FUNCTION_NAMES_H
#define TLSCOST_FUNCTION_NAMES_H

#include <stdint.h>

/* NULL for any other than a probed function with external linkage. */
const char *tlscost_function_name(uintptr_t address);

#endif
