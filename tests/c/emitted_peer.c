/* An application that takes its settings from `recommend --emit c`, and does what their comment
 * asks. It makes a connection on each socket that it inherits, and prints what was agreed.
 *
 * Usage: client|server stream|datagram CA CERTIFICATE KEY PSK SOCKET...  An unused one is "-". */
#define MBEDTLS_ALLOW_PRIVATE_ACCESS
#include "settings.h"

#include <mbedtls/net_sockets.h>
#include <mbedtls/platform.h>
#include <mbedtls/timing.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <time.h>

#define IS_3 (MBEDTLS_VERSION_MAJOR >= 3)
#define IS_4 (MBEDTLS_VERSION_MAJOR >= 4)
#define MUST(call) must((call), #call)

enum { ROLE = 1, TRANSPORT, CA, CERTIFICATE, KEY, PSK, FIRST_SOCKET };

static int must(int result, const char *call)
{
    if (result < 0) {
        printf("failed=-0x%04x in %s\n", (unsigned)-result, call);
        exit(1);
    }
    return result;
}

/* mbedTLS 4 comes installed, with the system's own randomness, clock and heap. */
#if !IS_4
static int draw(void *context, unsigned char *bytes, size_t size)
{
    (void)context;
    return getrandom(bytes, size, 0) == (ssize_t)size ? 0 : -1;
}

#if IS_3
#include <psa/crypto.h>

psa_status_t mbedtls_psa_external_get_random(mbedtls_psa_external_random_context_t *context,
                                             uint8_t *bytes, size_t size, size_t *drawn)
{
    *drawn = size;
    return draw(context, bytes, size);
}

mbedtls_ms_time_t mbedtls_ms_time(void)
{
    return (mbedtls_ms_time_t)time(NULL) * 1000;
}
#endif
#endif

static void load_credentials(mbedtls_ssl_config *conf, char **argv)
{
    static mbedtls_x509_crt ca;
    static mbedtls_x509_crt certificate;
    static mbedtls_pk_context key;
    if (strcmp(argv[CA], "-") != 0) {
        MUST(mbedtls_x509_crt_parse_file(&ca, argv[CA]));
        mbedtls_ssl_conf_ca_chain(conf, &ca, NULL);
    }
    if (strcmp(argv[CERTIFICATE], "-") != 0) {
        MUST(mbedtls_x509_crt_parse_file(&certificate, argv[CERTIFICATE]));
#if IS_3 && !IS_4
        MUST(mbedtls_pk_parse_keyfile(&key, argv[KEY], NULL, draw, NULL));
#else
        MUST(mbedtls_pk_parse_keyfile(&key, argv[KEY], NULL));
#endif
        MUST(mbedtls_ssl_conf_own_cert(conf, &certificate, &key));
    }
    if (strcmp(argv[PSK], "-") != 0) {
        const unsigned char *psk = (const unsigned char *)argv[PSK];
        MUST(mbedtls_ssl_conf_psk(conf, psk, strlen(argv[PSK]), (const unsigned char *)"id", 2));
    }
}

static void report(mbedtls_ssl_context *ssl)
{
    printf("protocol=%s\n", mbedtls_ssl_get_version(ssl));
    printf("suite_id=%d\n", mbedtls_ssl_get_ciphersuite_id(mbedtls_ssl_get_ciphersuite(ssl)));
    printf("record_bytes=%d\n", mbedtls_ssl_get_max_out_record_payload(ssl));
    printf("encrypt_then_mac=%d\n", ssl->session->encrypt_then_mac);
#if defined(ID_BYTES)
    int is_agreed = 0;
    unsigned char id[MBEDTLS_SSL_CID_OUT_LEN_MAX];
    size_t size = 0;
    MUST(mbedtls_ssl_get_peer_cid(ssl, &is_agreed, id, &size));
    printf("id_bytes=%zu\n", is_agreed == MBEDTLS_SSL_CID_ENABLED ? size : 0);
#endif
}

static void keep_session(mbedtls_ssl_context *ssl, mbedtls_ssl_session *session)
{
#if IS_3
    if (mbedtls_ssl_get_version_number(ssl) == MBEDTLS_SSL_VERSION_TLS1_3) {
        unsigned char byte;
        int result = MBEDTLS_ERR_SSL_WANT_READ;
        while (result == MBEDTLS_ERR_SSL_WANT_READ) {
            result = mbedtls_ssl_read(ssl, &byte, 1);
        }
        MUST(result == MBEDTLS_ERR_SSL_RECEIVED_NEW_SESSION_TICKET ? 0 : -1);
    }
#endif
    MUST(mbedtls_ssl_get_session(ssl, session));
}

static void exchange(mbedtls_ssl_context *ssl, bool is_client)
{
    unsigned char text[16] = "ping\n";
    if (is_client) {
        MUST(mbedtls_ssl_write(ssl, text, strlen((char *)text)));
    } else {
        const int size = MUST(mbedtls_ssl_read(ssl, text, sizeof text));
        printf("received=%.*s", size, text);
    }
}

int main(int argc, char **argv)
{
    static mbedtls_ssl_config conf;
    static mbedtls_ssl_session session;
    const bool is_client = strcmp(argv[ROLE], "client") == 0;
    const bool is_stream = strcmp(argv[TRANSPORT], "stream") == 0;
#if !IS_4
    MUST(mbedtls_platform_set_calloc_free(calloc, free));
    MUST(mbedtls_platform_set_time(time));
#endif
#if IS_3
    MUST(psa_crypto_init());
#endif
    MUST(mbedtls_ssl_config_defaults(
        &conf, is_client ? MBEDTLS_SSL_IS_CLIENT : MBEDTLS_SSL_IS_SERVER,
        is_stream ? MBEDTLS_SSL_TRANSPORT_STREAM : MBEDTLS_SSL_TRANSPORT_DATAGRAM,
        MBEDTLS_SSL_PRESET_DEFAULT));
#if !IS_4
    mbedtls_ssl_conf_rng(&conf, draw, NULL);
#endif
    mbedtls_ssl_conf_dtls_cookies(&conf, NULL, NULL, NULL);
    MUST(choose_tls_settings(&conf));
    load_credentials(&conf, argv);

    for (int i = FIRST_SOCKET; i < argc; i++) {
        mbedtls_net_context net = {(int)strtol(argv[i], NULL, 10)};
        mbedtls_timing_delay_context timer = {0};
        mbedtls_ssl_context ssl;
        mbedtls_ssl_init(&ssl);
        MUST(mbedtls_ssl_setup(&ssl, &conf));
#if defined(ID_BYTES)
        const unsigned char id[ID_BYTES] = {is_client};
        MUST(choose_dtls_settings(&ssl, id));
#endif
        MUST(is_client ? mbedtls_ssl_set_hostname(&ssl, "localhost") : 0);
        MUST(i > FIRST_SOCKET ? mbedtls_ssl_set_session(&ssl, &session) : 0);
        mbedtls_ssl_set_bio(&ssl, &net, mbedtls_net_send, mbedtls_net_recv, NULL);
        mbedtls_ssl_set_timer_cb(&ssl, &timer, mbedtls_timing_set_delay, mbedtls_timing_get_delay);
        MUST(mbedtls_ssl_handshake(&ssl));
        report(&ssl);
        exchange(&ssl, is_client);
        if (i + 1 < argc) {
            keep_session(&ssl, &session);
        }
        (void)mbedtls_ssl_close_notify(&ssl); /* the other side may be gone */
        shutdown(net.fd, SHUT_WR);
        mbedtls_ssl_free(&ssl);
    }
    return 0;
}
