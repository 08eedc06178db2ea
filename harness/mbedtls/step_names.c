#include "connection.h"

#if MBEDTLS_VERSION_MAJOR >= 3
#define NEW_SESSION_TICKET MBEDTLS_SSL_NEW_SESSION_TICKET
#else
#define NEW_SESSION_TICKET MBEDTLS_SSL_SERVER_NEW_SESSION_TICKET
#endif

const char *tlscost_step_name(const tlscost_connection *self, unsigned step)
{
    static const char *const NAMES[] = {
        [MBEDTLS_SSL_HELLO_REQUEST] = "hello_request",
        [MBEDTLS_SSL_CLIENT_HELLO] = "client_hello",
        [MBEDTLS_SSL_SERVER_HELLO] = "server_hello",
        [MBEDTLS_SSL_SERVER_CERTIFICATE] = "server_certificate",
        [MBEDTLS_SSL_SERVER_KEY_EXCHANGE] = "server_key_exchange",
        [MBEDTLS_SSL_CERTIFICATE_REQUEST] = "certificate_request",
        [MBEDTLS_SSL_SERVER_HELLO_DONE] = "server_hello_done",
        [MBEDTLS_SSL_CLIENT_CERTIFICATE] = "client_certificate",
        [MBEDTLS_SSL_CLIENT_KEY_EXCHANGE] = "client_key_exchange",
        [MBEDTLS_SSL_CERTIFICATE_VERIFY] = "certificate_verify",
        [MBEDTLS_SSL_CLIENT_CHANGE_CIPHER_SPEC] = "client_change_cipher_spec",
        [MBEDTLS_SSL_CLIENT_FINISHED] = "client_finished",
        [MBEDTLS_SSL_SERVER_CHANGE_CIPHER_SPEC] = "server_change_cipher_spec",
        [MBEDTLS_SSL_SERVER_FINISHED] = "server_finished",
        [MBEDTLS_SSL_FLUSH_BUFFERS] = "flush",
        [MBEDTLS_SSL_HANDSHAKE_WRAPUP] = "wrapup",
        [NEW_SESSION_TICKET] = "new_session_ticket",
        [MBEDTLS_SSL_SERVER_HELLO_VERIFY_REQUEST_SENT] = "hello_verify_request",
#if defined(TLSCOST_HAS_TLS13)
        [MBEDTLS_SSL_HELLO_RETRY_REQUEST] = "hello_retry_request",
        [MBEDTLS_SSL_ENCRYPTED_EXTENSIONS] = "encrypted_extensions",
        [MBEDTLS_SSL_CLIENT_CERTIFICATE_VERIFY] = "client_certificate_verify",
        [MBEDTLS_SSL_CLIENT_CCS_AFTER_SERVER_FINISHED] = "client_change_cipher_spec",
        [MBEDTLS_SSL_CLIENT_CCS_BEFORE_2ND_CLIENT_HELLO] = "client_change_cipher_spec",
        [MBEDTLS_SSL_CLIENT_CCS_AFTER_CLIENT_HELLO] = "client_change_cipher_spec",
        [MBEDTLS_SSL_SERVER_CCS_AFTER_SERVER_HELLO] = "server_change_cipher_spec",
        [MBEDTLS_SSL_SERVER_CCS_AFTER_HELLO_RETRY_REQUEST] = "server_change_cipher_spec",
        [MBEDTLS_SSL_TLS1_3_NEW_SESSION_TICKET] = "new_session_ticket",
        [MBEDTLS_SSL_TLS1_3_NEW_SESSION_TICKET_FLUSH] = "new_session_ticket",
#endif
    };
    const size_t state = self->step_states[step];
    if (state == MBEDTLS_SSL_CERTIFICATE_VERIFY &&
        self->scenario->variant.protocol == TLSCOST_TLS13) {
        return "server_certificate_verify";
    }
    /* DTLS writes and reads a HelloVerifyRequest in the state for ServerHello. */
    if (state == MBEDTLS_SSL_SERVER_HELLO && self->scenario->variant.protocol == TLSCOST_DTLS12 &&
        step + 1 < self->step_count) {
        const size_t next = self->step_states[step + 1];
        if (next == MBEDTLS_SSL_CLIENT_HELLO ||
            next == MBEDTLS_SSL_SERVER_HELLO_VERIFY_REQUEST_SENT) {
            return "hello_verify_request";
        }
    }
    return state < sizeof NAMES / sizeof *NAMES && NAMES[state] != NULL ? NAMES[state] : "other";
}
