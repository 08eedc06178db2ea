/* This file must see no wolfSSL header: it declares each function weak, and without its types. */
#include <stddef.h>
#include <stdint.h>

#define TLSCOST_HELPER TLSCOST_PROBED
#define TLSCOST_PROBED(operation, function) __attribute__((weak)) void function(void);
#include "wolfssl/probed_functions.h"
#undef TLSCOST_PROBED

const char *tlscost_function_name(uintptr_t address)
{
#define TLSCOST_PROBED(operation, function) address == (uintptr_t)(function) ? #function:
    return
#include "wolfssl/probed_functions.h"
        NULL;
}
