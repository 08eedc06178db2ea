#ifndef TLSCOST_LACKS_H
#define TLSCOST_LACKS_H

#include "compat.h"
#include "core/scenario.h"

/* NULL, or the first thing that the scenario asks for and this build of mbedTLS lacks. */
const char *tlscost_lack(const tlscost_scenario *scenario);

/* After a handshake's step has failed: the record buffer that was too small for it, or NULL. */
const char *tlscost_lack_of_room(const mbedtls_ssl_context *ssl, int result);

#endif
