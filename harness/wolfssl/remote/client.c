/* The table of tls.h for a client of a user's server. Only the host's programs link it. */
#include "../connection.h"

#include <stdio.h>
#include <string.h>

/* wolfSSL takes each list as one text. */
static char suites[255 * MAX_SUITE_NAME];
static char protocols[16 * 256];

static void append(char *list, size_t capacity, const char *separator, const char *name)
{
    const size_t length = strlen(list);
    (void)snprintf(list + length, capacity - length, "%s%s", length == 0 ? "" : separator, name);
}

static const char *lacks(const tlscost_remote_client *remote)
{
#if !defined(HAVE_ALPN)
    if (remote->protocols[0] != NULL) {
        return "HAVE_ALPN";
    }
#endif
    return remote->psk.size > MAX_PSK_KEY_LEN ? "MAX_PSK_KEY_LEN" : NULL;
}

static int set_up_with_protocols(void *connection)
{
    int result = tlscost_set_up(connection);
#if defined(HAVE_ALPN)
    if (result == 0 && protocols[0] != '\0') {
        WOLFSSL *ssl = ((tlscost_connection *)connection)->ssl;
        result = tlscost_error_of(wolfSSL_UseALPN(ssl, protocols, (unsigned)strlen(protocols),
                                                  WOLFSSL_ALPN_CONTINUE_ON_MISMATCH));
    }
#endif
    return result;
}

static int set_up(tlscost_connection *self, unsigned region)
{
    const tlscost_remote_client *remote = self->scenario->remote;
    suites[0] = protocols[0] = '\0';
    for (const int *id = remote->suites; *id != 0; id++) {
        const char *name = tlscost_wolfssl_suite_name(*id);
        if (name != NULL) {
            append(suites, sizeof suites, ":", name);
        }
    }
    for (const char **name = remote->protocols; *name != NULL; name++) {
        append(protocols, sizeof protocols, ",", *name);
    }
    self->suites = suites;
    return tlscost_measure_set_up(self, region, set_up_with_protocols);
}

static const char *chosen_protocol(const tlscost_connection *self)
{
#if defined(HAVE_ALPN)
    char *name = NULL;
    unsigned short size = 0;
    return wolfSSL_ALPN_GetProtocol(self->ssl, &name, &size) == WOLFSSL_SUCCESS ? name : NULL;
#else
    (void)self;
    return NULL;
#endif
}

const tlscost_remote_tls tlscost_linked_remote_tls = {lacks, set_up, chosen_protocol};
