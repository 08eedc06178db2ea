/* The least application of one peer. It is linked for its size, and never run. */
#include "mbedtls/connection.h"

/* Volatile, so that the compiler knows nothing of the keys, the transport or the data. */
static tlscost_connection *volatile application;

#if defined(MBEDTLS_PLATFORM_MS_TIME_ALT)
/* Stands for the application's clock, by which TLS 1.3 ages a ticket. */
static volatile uint32_t uptime_ms;

mbedtls_ms_time_t mbedtls_ms_time(void)
{
    return uptime_ms;
}
#endif

static int shake_hands(tlscost_connection *self)
{
    int result = mbedtls_ssl_handshake(&self->ssl);
#if defined(TLSCOST_SETS_COOKIES)
    if (result == MBEDTLS_ERR_SSL_HELLO_VERIFY_REQUIRED) {
        result = tlscost_datagrams_start_over(self);
        result = result == 0 ? mbedtls_ssl_handshake(&self->ssl) : result;
    }
#endif
    return result;
}

int main(void)
{
    tlscost_connection *self = application;
    tlscost_connection_init(self);
#if defined(TLSCOST_HAS_PSA)
    tlscost_psa_draw_from(&self->generator);
#endif
    int result = tlscost_set_up(self);
    if (result == 0) {
        result = shake_hands(self);
    }
    if (result == 0) {
        result = mbedtls_ssl_write(&self->ssl, self->data, self->size);
    }
    if (result >= 0) {
        result = mbedtls_ssl_read(&self->ssl, self->data, self->size);
    }
#if defined(TLSCOST_HAS_RESUMPTION) && defined(MBEDTLS_SSL_CLI_C)
    if (result >= 0) {
        result = tlscost_resumption_keep(self);
    }
#endif
    if (result >= 0) {
        result = mbedtls_ssl_close_notify(&self->ssl);
    }
    tlscost_connection_free(self);
#if defined(TLSCOST_HAS_RESUMPTION)
    tlscost_resumption_free(&self->resumption);
#endif
    return result;
}
