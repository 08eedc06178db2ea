/* This file must see no mbedTLS header: it declares each function weak, and without its types. */
#include <stddef.h>
#include <stdint.h>

#define TLSCOST_PROBED(operation, function) __attribute__((weak)) void function(void);
#include "mbedtls/probed_functions.h"
#if defined(TLSCOST_PAUSES_IN_PSA)
#include "mbedtls/probed_in_pauses.h"
#endif
#undef TLSCOST_PROBED

static const struct {
    void (*function)(void);
    const char *name;
} FUNCTIONS[] = {
#define TLSCOST_PROBED(operation, function) {function, #function},
#include "mbedtls/probed_functions.h"
#if defined(TLSCOST_PAUSES_IN_PSA)
#include "mbedtls/probed_in_pauses.h"
#endif
};

const char *tlscost_function_name(uintptr_t address)
{
    for (size_t i = 0; i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++) {
        if ((uintptr_t)FUNCTIONS[i].function == address) {
            return FUNCTIONS[i].name;
        }
    }
    return NULL;
}
