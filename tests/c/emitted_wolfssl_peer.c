/* As emitted_peer.c, with the same arguments, for settings in wolfSSL's API. */
#include "settings.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>
#include <wolfssl/internal.h>

#define MUST(call) must((call), #call)

enum { ROLE = 1, TRANSPORT, CA, CERTIFICATE, KEY, PSK, FIRST_SOCKET };
enum { MOST_FILE_BYTES = 8192, MOST_SECONDS = 5 };

static const char *psk;
static int reads_left = INT_MAX;

static int must(int result, const char *call)
{
    if (result <= 0) {
        printf("failed=%d in %s\n", result, call);
        exit(1);
    }
    return result;
}

/* tlscost builds wolfSSL to take its randomness and its clocks from these. */
int tlscost_wolfssl_seed(unsigned char *output, unsigned size)
{
    return getrandom(output, size, 0) == (ssize_t)size ? 0 : -1;
}

time_t tlscost_wolfssl_time(time_t *copy)
{
    return time(copy);
}

word32 LowResTimer(void)
{
    return (word32)time(NULL);
}

sword64 TimeNowInMilliseconds(void)
{
    return (sword64)time(NULL) * 1000;
}

static int receive(WOLFSSL *ssl, char *bytes, int size, void *socket)
{
    (void)ssl;
    if (reads_left-- <= 0) {
        return WOLFSSL_CBIO_ERR_WANT_READ;
    }
    const ssize_t count = recv(*(int *)socket, bytes, (size_t)size, 0);
    return count > 0 ? (int)count : WOLFSSL_CBIO_ERR_CONN_CLOSE;
}

static int transmit(WOLFSSL *ssl, char *bytes, int size, void *socket)
{
    (void)ssl;
    const ssize_t count = send(*(int *)socket, bytes, (size_t)size, MSG_NOSIGNAL);
    return count >= 0 ? (int)count : WOLFSSL_CBIO_ERR_GENERAL;
}

static unsigned server_psk(WOLFSSL *ssl, const char *identity, unsigned char *key, unsigned most)
{
    (void)ssl;
    const size_t size = strlen(psk);
    if (size > most || strcmp(identity, "id") != 0) {
        return 0;
    }
    memcpy(key, psk, size); /* NOLINT(bugprone-not-null-terminated-result): a key is no string */
    return (unsigned)size;
}

static unsigned client_psk(WOLFSSL *ssl, const char *hint, char *identity, unsigned room,
                           unsigned char *key, unsigned most)
{
    (void)hint;
    (void)snprintf(identity, room, "id");
    return server_psk(ssl, identity, key, most);
}

#if defined(PSK_SUITE)
static unsigned server_tls13_psk(WOLFSSL *ssl, const char *identity, unsigned char *key,
                                 unsigned most, const char **suite)
{
    *suite = PSK_SUITE;
    return server_psk(ssl, identity, key, most);
}

static unsigned client_tls13_psk(WOLFSSL *ssl, const char *hint, char *identity, unsigned room,
                                 unsigned char *key, unsigned most, const char **suite)
{
    *suite = PSK_SUITE;
    return client_psk(ssl, hint, identity, room, key, most);
}
#endif

static long read_file(const char *path, unsigned char *bytes)
{
    FILE *file = fopen(path, "rb");
    MUST(file != NULL);
    const size_t size = fread(bytes, 1, MOST_FILE_BYTES, file);
    MUST(fclose(file) == 0);
    return (long)size;
}

static void load_credentials(WOLFSSL_CTX *ctx, char **argv)
{
    static unsigned char pem[MOST_FILE_BYTES];
    const int format = WOLFSSL_FILETYPE_PEM;
    if (strcmp(argv[CA], "-") != 0) {
        MUST(wolfSSL_CTX_load_verify_buffer(ctx, pem, read_file(argv[CA], pem), format));
    }
    if (strcmp(argv[CERTIFICATE], "-") != 0) {
        MUST(wolfSSL_CTX_use_certificate_chain_buffer(ctx, pem, read_file(argv[CERTIFICATE], pem)));
        MUST(wolfSSL_CTX_use_PrivateKey_buffer(ctx, pem, read_file(argv[KEY], pem), format));
    }
    if (strcmp(argv[PSK], "-") != 0) {
        psk = argv[PSK];
#if defined(PSK_SUITE)
        wolfSSL_CTX_set_psk_client_tls13_callback(ctx, client_tls13_psk);
        wolfSSL_CTX_set_psk_server_tls13_callback(ctx, server_tls13_psk);
#else
        wolfSSL_CTX_set_psk_client_callback(ctx, client_psk);
        wolfSSL_CTX_set_psk_server_callback(ctx, server_psk);
#endif
    }
}

static WOLFSSL_CTX *new_context(bool is_client)
{
#if defined(HAS_CLIENT)
    if (is_client) {
        return new_client_context();
    }
#endif
#if defined(HAS_SERVER)
    if (!is_client) {
        return new_server_context();
    }
#endif
    return NULL;
}

static void report(WOLFSSL *ssl)
{
    printf("protocol=%s\n", wolfSSL_get_version(ssl));
    printf("suite_id=%u\n", (unsigned)wolfSSL_get_current_cipher_suite(ssl));
    printf("record_bytes=%d\n", wolfSSL_GetMaxOutputSize(ssl));
    printf("encrypt_then_mac=%d\n", ssl->options.encThenMac);
#if defined(ID_BYTES)
    unsigned size = 0;
    MUST(wolfSSL_dtls_cid_get_tx_size(ssl, &size));
    printf("id_bytes=%u\n", size);
#endif
}

static void exchange(WOLFSSL *ssl, bool is_client)
{
    char text[16] = "ping\n";
    if (is_client) {
        MUST(wolfSSL_write(ssl, text, (int)strlen(text)));
    } else {
        const int size = MUST(wolfSSL_read(ssl, text, sizeof text));
        printf("received=%.*s", size, text);
    }
}

/* TLS 1.3's comes after the handshake, and no data follows it, so the read must not wait for any.
 */
static void await_ticket(WOLFSSL *ssl)
{
    char byte;
    if (strcmp(wolfSSL_get_version(ssl), "TLSv1.3") == 0) {
        reads_left = 2; /* a record's header, and its body */
        (void)wolfSSL_read(ssl, &byte, 1);
        reads_left = INT_MAX;
    }
}

int main(int argc, char **argv)
{
    const bool is_client = strcmp(argv[ROLE], "client") == 0;
    WOLFSSL_SESSION *session = NULL;
    alarm(MOST_SECONDS); /* it never retransmits, so a dropped datagram would stall it */
    MUST(wolfSSL_Init());
    WOLFSSL_CTX *ctx = new_context(is_client);
    MUST(ctx != NULL);
    wolfSSL_CTX_SetIORecv(ctx, receive);
    wolfSSL_CTX_SetIOSend(ctx, transmit);
    load_credentials(ctx, argv);

    for (int i = FIRST_SOCKET; i < argc; i++) {
        int socket = (int)strtol(argv[i], NULL, 10);
        WOLFSSL *ssl = wolfSSL_new(ctx);
        MUST(ssl != NULL);
#if defined(ID_BYTES)
        unsigned char id[ID_BYTES] = {is_client};
        MUST(choose_dtls_settings(ssl, id) == 0);
#elif defined(HAS_DTLS_SETTINGS)
        MUST(choose_dtls_settings(ssl) == 0);
#endif
        MUST(is_client && psk == NULL ? wolfSSL_check_domain_name(ssl, "localhost") : 1);
        MUST(session != NULL ? wolfSSL_set_session(ssl, session) : 1);
        wolfSSL_SetIOReadCtx(ssl, &socket);
        wolfSSL_SetIOWriteCtx(ssl, &socket);
        const int result = is_client ? wolfSSL_connect(ssl) : wolfSSL_accept(ssl);
        MUST(result == WOLFSSL_SUCCESS ? 1 : -abs(wolfSSL_get_error(ssl, result)));
        report(ssl);
        exchange(ssl, is_client);
        if (i + 1 < argc) {
            await_ticket(ssl);
            session = wolfSSL_get1_session(ssl);
        }
        (void)wolfSSL_shutdown(ssl); /* the other side may be gone */
        shutdown(socket, SHUT_WR);
        wolfSSL_free(ssl);
    }
    return 0;
}
