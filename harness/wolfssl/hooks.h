/* What library.c gives the rest of this folder. It needs wolfCrypt alone. */
#ifndef TLSCOST_WOLFSSL_HOOKS_H
#define TLSCOST_WOLFSSL_HOOKS_H

#include "tls.h"

#include <wolfssl/wolfcrypt/settings.h>

/* wolfSSL's hook for seeds takes no context, so whoever is about to run says where they come from.
 */
void tlscost_seed_from(tlscost_random_fn entropy, void *context);

#endif
