/* The least application of one peer. It is linked for its size, and never run.
 *
 * It does what mbedTLS's does: keys in PEM, one suite and one group, a handshake, a record each way
 * and a closing alert. */
#include <wolfssl/wolfcrypt/settings.h>

#include <wolfssl/ssl.h>

#include <string.h>

#if !defined(NO_WOLFSSL_CLIENT) && !defined(TLSCOST_WITHOUT_CLIENT)
#define IS_CLIENT
#endif
#if !defined(NO_CERTS) && !defined(TLSCOST_WITHOUT_CERTIFICATES)
#define HAS_CERTIFICATES
#endif
#if !defined(WOLFSSL_NO_CLIENT_AUTH) && !defined(TLSCOST_WITHOUT_CLIENT_AUTH)
#define HAS_CLIENT_AUTH
#endif
#if !defined(NO_SESSION_CACHE) && !defined(TLSCOST_WITHOUT_RESUMPTION)
#define HAS_RESUMPTION
#endif

typedef struct {
    unsigned char *bytes;
    int size;
} buffer;

typedef struct {
    buffer trusted, chain, key, data, address;
    const char *suite, *name;
    int group;
    unsigned uptime_ms;
    time_t date;
    CallbackIORecv receive;
    CallbackIOSend send;
    int (*entropy)(unsigned char *output, unsigned size);
    void *session;
} settings;

/* Volatile, so that the compiler knows nothing of the keys, the transport or the data. */
static settings *volatile application;

/* These stand for the application's clocks and its source of entropy. */

time_t tlscost_wolfssl_time(time_t *copy)
{
    (void)copy;
    return application->date;
}

int tlscost_wolfssl_seed(unsigned char *output, unsigned size)
{
    return application->entropy(output, size);
}

word32 LowResTimer(void)
{
    return (word32)application->date;
}

#if defined(WOLFSSL_32BIT_MILLI_TIME)
word32 TimeNowInMilliseconds(void)
#else
sword64 TimeNowInMilliseconds(void)
#endif
{
    return application->uptime_ms;
}

#if defined(IS_CLIENT)
#define METHOD(version) wolf##version##_client_method()
#define shake_hands wolfSSL_connect
#else
#define METHOD(version) wolf##version##_server_method()
#define shake_hands wolfSSL_accept
#endif

/* The newest protocol of the configuration. Whatever else it has is linked all the same. */
static WOLFSSL_METHOD *method(void)
{
#if defined(WOLFSSL_DTLS13)
    return METHOD(DTLSv1_3);
#elif defined(WOLFSSL_DTLS)
    return METHOD(DTLSv1_2);
#elif defined(WOLFSSL_TLS13)
    return METHOD(TLSv1_3);
#else
    return METHOD(TLSv1_2);
#endif
}

#if !defined(NO_PSK)
static unsigned give_key(unsigned char *key, unsigned room)
{
    const buffer secret = application->key;
    if ((unsigned)secret.size > room) {
        return 0;
    }
    memcpy(key, secret.bytes, (size_t)secret.size);
    return (unsigned)secret.size;
}

#if defined(IS_CLIENT)
static unsigned find_key(WOLFSSL *ssl, const char *hint, char *identity, unsigned identity_room,
                         unsigned char *key, unsigned room)
{
    (void)ssl, (void)hint;
    strncpy(identity, application->name, identity_room);
    return give_key(key, room);
}
#define set_key_finder wolfSSL_CTX_set_psk_client_callback
#else
static unsigned find_key(WOLFSSL *ssl, const char *identity, unsigned char *key, unsigned room)
{
    (void)ssl;
    return strcmp(identity, application->name) == 0 ? give_key(key, room) : 0;
}
#define set_key_finder wolfSSL_CTX_set_psk_server_callback
#endif
#endif

#if defined(WOLFSSL_DTLS) && !defined(IS_CLIENT) && !defined(NO_HMAC)
static int set_up_cookies(WOLFSSL *ssl, const settings *self)
{
#if defined(WOLFSSL_DTLS13) && defined(WOLFSSL_SEND_HRR_COOKIE)
    if (wolfSSL_send_hrr_cookie(ssl, NULL, 0) != WOLFSSL_SUCCESS) {
        return 0;
    }
#endif
    return wolfSSL_dtls_set_peer(ssl, self->address.bytes, (unsigned)self->address.size);
}
#define HAS_COOKIES
#endif

#define PEM(text) (text).bytes, (text).size, WOLFSSL_FILETYPE_PEM
/* Makes the call, unless an earlier one has failed. */
#define THEN(call) (result = result != WOLFSSL_SUCCESS ? result : (call))

static int configure(WOLFSSL_CTX *context, const settings *self)
{
    int result = wolfSSL_CTX_set_cipher_list(context, self->suite);
    wolfSSL_CTX_SetIORecv(context, self->receive);
    wolfSSL_CTX_SetIOSend(context, self->send);
#if !defined(NO_PSK)
    set_key_finder(context, find_key);
#endif
#if defined(HAS_CERTIFICATES) && (defined(IS_CLIENT) || defined(HAS_CLIENT_AUTH))
    wolfSSL_CTX_set_verify(context, WOLFSSL_VERIFY_PEER | WOLFSSL_VERIFY_FAIL_IF_NO_PEER_CERT,
                           NULL);
    THEN(wolfSSL_CTX_load_verify_buffer(context, PEM(self->trusted)));
#endif
#if defined(HAS_CERTIFICATES) && (!defined(IS_CLIENT) || defined(HAS_CLIENT_AUTH))
    THEN(wolfSSL_CTX_use_certificate_chain_buffer_format(context, PEM(self->chain)));
    THEN(wolfSSL_CTX_use_PrivateKey_buffer(context, PEM(self->key)));
#endif
#if defined(HAVE_SUPPORTED_CURVES) && (defined(HAVE_ECC) || defined(HAVE_CURVE25519))
    THEN(wolfSSL_CTX_UseSupportedCurve(context, (word16)self->group));
#endif
    return result;
}

static int set_up(WOLFSSL *ssl, const settings *self)
{
    int result = WOLFSSL_SUCCESS;
    (void)ssl, (void)self;
#if defined(IS_CLIENT) && defined(HAS_CERTIFICATES)
    THEN(wolfSSL_check_domain_name(ssl, self->name));
#if defined(HAVE_SNI)
    THEN(wolfSSL_UseSNI(ssl, WOLFSSL_SNI_HOST_NAME, self->name, (word16)strlen(self->name)));
#endif
#endif
#if defined(IS_CLIENT) && defined(HAVE_MAX_FRAGMENT)
    THEN(wolfSSL_UseMaxFragment(ssl, WOLFSSL_MFL_2_9));
#endif
#if defined(IS_CLIENT) && defined(HAS_RESUMPTION)
#if defined(HAVE_SESSION_TICKET)
    THEN(wolfSSL_UseSessionTicket(ssl));
#endif
    THEN(wolfSSL_set_session(ssl, self->session));
#endif
#if defined(WOLFSSL_DTLS_CID)
    THEN(wolfSSL_dtls_cid_use(ssl));
    THEN(wolfSSL_dtls_cid_set(ssl, self->address.bytes, (unsigned)self->address.size));
#endif
#if defined(HAS_COOKIES)
    THEN(set_up_cookies(ssl, self));
#endif
    return result;
}

static int converse(WOLFSSL *ssl, settings *self)
{
    int result = set_up(ssl, self);
    THEN(shake_hands(ssl));
#if defined(WOLFSSL_DTLS)
    if (wolfSSL_get_error(ssl, result) == WOLFSSL_ERROR_WANT_READ) {
        result = wolfSSL_dtls_got_timeout(ssl);
    }
#endif
    THEN(wolfSSL_write(ssl, self->data.bytes, self->data.size) > 0);
    THEN(wolfSSL_read(ssl, self->data.bytes, self->data.size) > 0);
#if defined(IS_CLIENT) && defined(HAS_RESUMPTION)
    wolfSSL_SESSION_free(self->session);
    self->session = wolfSSL_get1_session(ssl);
#endif
    return THEN(wolfSSL_shutdown(ssl));
}

int main(void)
{
    settings *self = application;
    int result = wolfSSL_Init();
    WOLFSSL_CTX *context = wolfSSL_CTX_new(method());
    THEN(configure(context, self));
    WOLFSSL *ssl = wolfSSL_new(context);
    THEN(converse(ssl, self));
    wolfSSL_free(ssl);
    wolfSSL_CTX_free(context);
    return result != WOLFSSL_SUCCESS;
}
