/* A connection's start: the context with its credentials, and then the connection's own options. */
#include "connection.h"

#include <string.h>

#define OK WOLFSSL_SUCCESS

static bool is_started;

int tlscost_wolfssl_start(void)
{
    const int result = is_started ? OK : wolfSSL_Init();
    is_started = result == OK;
    return result;
}

void tlscost_wolfssl_stop(void)
{
    if (is_started) {
        (void)wolfSSL_Cleanup();
    }
    is_started = false;
}

static void offer_group(tlscost_connection *self, const tlscost_group *group)
{
    int at = 0;
    while (group != NULL && at < self->group_count && self->groups[at] != group->id) {
        at++;
    }
    if (group != NULL && at == self->group_count && at < WOLFSSL_MAX_GROUP_COUNT) {
        self->groups[self->group_count++] = group->id;
    }
}

/* The group comes first. TLS 1.2 also wants the curves of the certificates in the list. */
static void choose_groups(tlscost_connection *self)
{
    const tlscost_scenario *scenario = self->scenario;
    const bool is_open = scenario->remote != NULL && scenario->variant.group[0] == '\0';
    const bool for_keys =
        !tlscost_is_tls13(&scenario->variant) && self->needs.key != TLSCOST_KEY_NONE;
    self->group_count = 0;
    if (!self->needs.ecdh && scenario->remote == NULL) {
        return;
    }
    self->group = tlscost_find_group(tlscost_curve_of(scenario));
    offer_group(self, self->group);
    if (for_keys && (self->needs.key == TLSCOST_KEY_EC || scenario->remote != NULL)) {
        offer_group(self, tlscost_find_group(scenario->curve));
    }
    /* Left to itself, wolfSSL would send a share in a hybrid group that nobody asked for. */
    for (const tlscost_group *each = TLSCOST_GROUPS; is_open && each->name != NULL; each++) {
        offer_group(self, each->oid == 0 ? NULL : each);
    }
}

void tlscost_choose_offers(tlscost_connection *self)
{
    static const unsigned char IDENTITY[] = TLSCOST_PSK_IDENTITY;
    const tlscost_scenario *scenario = self->scenario;
    const tlscost_remote_client *remote = scenario->remote;
    (void)tlscost_suite_needs(scenario->suite_id, &scenario->variant, &self->needs);
    choose_groups(self);
    self->psk = remote != NULL ? remote->psk : scenario->psk;
    self->psk_identity =
        remote != NULL ? remote->psk_identity : (tlscost_bytes){IDENTITY, sizeof IDENTITY - 1};
    self->needs.psk = remote != NULL ? self->psk.size > 0 : self->needs.psk;
    self->psk_suite = tlscost_wolfssl_suite_name(scenario->suite_id);
    if (remote == NULL) {
        self->suites = self->psk_suite;
    }
}

#if defined(NO_WOLFSSL_SERVER)
#define METHOD(version) wolf##version##_client_method()
#elif defined(NO_WOLFSSL_CLIENT)
#define METHOD(version) wolf##version##_server_method()
#else
#define METHOD(version)                                                                            \
    (tlscost_is_client(self) ? wolf##version##_client_method() : wolf##version##_server_method())
#endif

/* Each is for one version alone. */
static WOLFSSL_METHOD *new_method(const tlscost_connection *self)
{
    switch (self->scenario->variant.protocol) {
#if !defined(WOLFSSL_NO_TLS12)
    case TLSCOST_TLS12:
        return METHOD(TLSv1_2);
#endif
#if defined(WOLFSSL_TLS13)
    case TLSCOST_TLS13:
        return METHOD(TLSv1_3);
#endif
#if defined(WOLFSSL_DTLS) && !defined(WOLFSSL_NO_TLS12)
    case TLSCOST_DTLS12:
        return METHOD(DTLSv1_2);
#endif
#if defined(WOLFSSL_DTLS13)
    case TLSCOST_DTLS13:
        return METHOD(DTLSv1_3);
#endif
    default:
        return NULL;
    }
}

/* Each stage returns OK, or an error. */

static int create_context(tlscost_connection *self)
{
    const int result = tlscost_wolfssl_start();
    if (result != OK) {
        return result;
    }
    self->context = wolfSSL_CTX_new(new_method(self));
    return self->context == NULL ? MEMORY_E
                                 : wolfSSL_CTX_set_cipher_list(self->context, self->suites);
}

#if !defined(NO_PSK)
static unsigned give_psk(WOLFSSL *ssl, unsigned char *key, unsigned capacity)
{
    const tlscost_connection *self = wolfSSL_GetIOReadCtx(ssl);
    if (self->psk.size > capacity) {
        return 0;
    }
    memcpy(key, self->psk.data, self->psk.size);
    return (unsigned)self->psk.size;
}

static unsigned clients_psk(WOLFSSL *ssl, const char *hint, char *identity, unsigned most_letters,
                            unsigned char *key, unsigned capacity)
{
    const tlscost_bytes own = ((tlscost_connection *)wolfSSL_GetIOReadCtx(ssl))->psk_identity;
    (void)hint;
    if (own.size >= most_letters) {
        return 0;
    }
    memcpy(identity, own.data, own.size);
    identity[own.size] = '\0';
    return give_psk(ssl, key, capacity);
}

static unsigned servers_psk(WOLFSSL *ssl, const char *identity, unsigned char *key,
                            unsigned capacity)
{
    return strcmp(identity, TLSCOST_PSK_IDENTITY) == 0 ? give_psk(ssl, key, capacity) : 0;
}

#if defined(WOLFSSL_TLS13)
/* In TLS 1.3 a key belongs to a suite's hash. */
static const char *suite_of_psk(WOLFSSL *ssl)
{
    return ((tlscost_connection *)wolfSSL_GetIOReadCtx(ssl))->psk_suite;
}

static unsigned clients_tls13_psk(WOLFSSL *ssl, const char *hint, char *identity,
                                  unsigned most_letters, unsigned char *key, unsigned capacity,
                                  const char **suite)
{
    *suite = suite_of_psk(ssl);
    return clients_psk(ssl, hint, identity, most_letters, key, capacity);
}

static unsigned servers_tls13_psk(WOLFSSL *ssl, const char *identity, unsigned char *key,
                                  unsigned capacity, const char **suite)
{
    *suite = suite_of_psk(ssl);
    return servers_psk(ssl, identity, key, capacity);
}
#endif

static int use_psk(tlscost_connection *self)
{
    if (!self->needs.psk) {
        return OK;
    }
#if defined(WOLFSSL_TLS13)
    if (tlscost_is_tls13(&self->scenario->variant)) {
        wolfSSL_CTX_set_psk_client_tls13_callback(self->context, clients_tls13_psk);
        wolfSSL_CTX_set_psk_server_tls13_callback(self->context, servers_tls13_psk);
        return OK;
    }
#endif
    wolfSSL_CTX_set_psk_client_callback(self->context, clients_psk);
    wolfSSL_CTX_set_psk_server_callback(self->context, servers_psk);
    return OK;
}
#endif

#if !defined(NO_CERTS)
static bool shows_certificate(const tlscost_connection *self, tlscost_role role)
{
    return self->needs.key != TLSCOST_KEY_NONE &&
           (role == TLSCOST_SERVER || self->scenario->variant.client_auth);
}

static tlscost_role others_role(const tlscost_connection *self)
{
    return tlscost_is_client(self) ? TLSCOST_SERVER : TLSCOST_CLIENT;
}

static long without_nul(tlscost_bytes pem)
{
    return (long)pem.size - 1;
}

/* wolfSSL passes over the roots of a bundle that it cannot read, as long as it reads one. */
static int trust_ca(tlscost_connection *self)
{
    const tlscost_bytes roots = self->scenario->identities[others_role(self)].ca;
    return shows_certificate(self, others_role(self))
               ? wolfSSL_CTX_load_verify_buffer(self->context, roots.data, without_nul(roots),
                                                WOLFSSL_FILETYPE_PEM)
               : OK;
}

static int load_own_certificate(tlscost_connection *self)
{
    const tlscost_identity *own = &self->scenario->identities[self->scenario->role];
    if (!shows_certificate(self, self->scenario->role)) {
        return OK;
    }
    const int result = wolfSSL_CTX_use_certificate_chain_buffer(
        self->context, own->certificate.data, without_nul(own->certificate));
    return result != OK
               ? result
               : wolfSSL_CTX_use_PrivateKey_buffer(self->context, own->key.data,
                                                   without_nul(own->key), WOLFSSL_FILETYPE_PEM);
}

static int verify_peer(tlscost_connection *self)
{
    const char *name = self->scenario->server_name;
    if (!shows_certificate(self, others_role(self))) {
        return OK;
    }
    tlscost_chain_watch(self, WOLFSSL_VERIFY_PEER + WOLFSSL_VERIFY_FAIL_IF_NO_PEER_CERT);
    if (!tlscost_is_client(self)) {
        return OK;
    }
    int result = wolfSSL_check_domain_name(self->ssl, name);
#if defined(HAVE_SNI)
    if (result == OK) {
        result = wolfSSL_UseSNI(self->ssl, WOLFSSL_SNI_HOST_NAME, name, (word16)strlen(name));
    }
#endif
    return result;
}
#endif

static int create_connection(tlscost_connection *self)
{
#if defined(TLSCOST_ISSUES_TICKETS)
    if (self->ticket_keys.ctx != NULL) {
        self->context->ticketKeyCtx = self->ticket_keys;
        self->context->ticketKeyCtx.ctx = self->context;
        self->ticket_keys.ctx = NULL;
    }
#endif
    self->ssl = wolfSSL_new(self->context);
    if (self->ssl == NULL) {
        return MEMORY_E;
    }
    tlscost_attach_port(self);
    return OK;
}

static int offer_groups(tlscost_connection *self)
{
    int result = OK;
#if defined(HAVE_SUPPORTED_CURVES)
    if (self->group_count > 0) {
        result = wolfSSL_set_groups(self->ssl, self->groups, self->group_count);
    }
#endif
#if defined(HAVE_ECC) || defined(HAVE_CURVE25519) || defined(HAVE_CURVE448)
    /* Or a server of TLS 1.2 takes its certificate's curve. The call for this is OpenSSL's. */
    if (self->group != NULL && !tlscost_is_client(self)) {
        self->ssl->ecdhCurveOID = self->group->oid;
    }
#endif
#if defined(TLSCOST_HAS_TLS13_PSK)
    if (result == OK && tlscost_is_tls13(&self->scenario->variant)) {
        (void)(self->needs.ecdh ? wolfSSL_only_dhe_psk(self->ssl) : wolfSSL_no_dhe_psk(self->ssl));
#if defined(HAVE_SUPPORTED_CURVES) && !defined(NO_WOLFSSL_CLIENT)
        /* Or it would make a key all the same. */
        if (!self->needs.ecdh && tlscost_is_client(self)) {
            result = wolfSSL_NoKeyShares(self->ssl);
        }
#endif
    }
#endif
    (void)self;
    return result;
}

/* No measured handshake issues a ticket, and only a server that resumes by id keeps a cache. */
static int configure_resumption(tlscost_connection *self)
{
    const unsigned kind = self->scenario->variant.resume;
    int result = OK;
#if defined(HAVE_SESSION_TICKET) && !defined(NO_WOLFSSL_CLIENT)
    if (tlscost_is_client(self) && kind == TLSCOST_RESUME_TICKET &&
        !tlscost_is_tls13(&self->scenario->variant)) {
        result = wolfSSL_UseSessionTicket(self->ssl);
    }
#endif
#if defined(HAVE_SESSION_TICKET) && !defined(NO_WOLFSSL_SERVER)
    if (!tlscost_is_client(self) && kind != TLSCOST_RESUME_TICKET) {
        result = wolfSSL_NoTicketTLSv12(self->ssl);
    }
#if defined(WOLFSSL_TLS13)
    if (kind != TLSCOST_RESUME_TICKET || self->is_second) {
        self->ssl->options.maxTicketTls13 = 0;
    }
#endif
#endif
#if !defined(NO_SESSION_CACHE)
    if (result == OK && self->session != NULL) {
        result = wolfSSL_set_session(self->ssl, self->session);
    }
#endif
    /* Not in the context, since wolfSSL_set_session would then refuse. */
    self->ssl->options.sessionCacheOff = tlscost_is_client(self) || kind != TLSCOST_RESUME_ID;
    return result;
}

#if defined(HAVE_MAX_FRAGMENT) && !defined(NO_WOLFSSL_CLIENT)
static int ask_for_fragments(tlscost_connection *self)
{
    const unsigned bytes = self->scenario->variant.max_fragment_bytes;
    /* The codes 1 to 4 stand for 512 to 4096 bytes. */
    return bytes == 0 || !tlscost_is_client(self)
               ? OK
               : wolfSSL_UseMaxFragment(self->ssl, (byte)(__builtin_ctz(bytes) - 8));
}
#endif

#if defined(WOLFSSL_DTLS)
static int configure_datagrams(tlscost_connection *self)
{
    /* For the cookie: as long as an IPv4 address and a port. */
    unsigned char address[6] = {127, 0, 0, 1};
    const tlscost_variant *variant = &self->scenario->variant;
    if (!tlscost_is_dtls(variant)) {
        return OK;
    }
    int result = wolfSSL_set_group_messages(self->ssl);
    if (result == OK && !tlscost_is_client(self)) {
        result = wolfSSL_dtls_set_peer(self->ssl, address, sizeof address);
    }
#if defined(WOLFSSL_DTLS_MTU)
    if (result == OK && variant->mtu_bytes != 0) {
        result = wolfSSL_dtls_set_mtu(self->ssl, (word16)variant->mtu_bytes);
    }
#endif
#if defined(WOLFSSL_DTLS_CID)
    if (result == OK && variant->connection_id_bytes != 0) {
        unsigned char id[TLSCOST_MAX_CONNECTION_ID_BYTES] = {1 + self->scenario->role};
        result = wolfSSL_dtls_cid_use(self->ssl);
        if (result == OK) {
            result = wolfSSL_dtls_cid_set(self->ssl, id, variant->connection_id_bytes);
        }
    }
#endif
    return result;
}
#endif

int tlscost_set_up(void *connection)
{
    static int (*const STAGES[])(tlscost_connection *) = {
        create_context,
#if !defined(NO_PSK)
        use_psk,
#endif
#if !defined(NO_CERTS)
        trust_ca,
        load_own_certificate,
#endif
        create_connection,
#if !defined(NO_CERTS)
        verify_peer,
#endif
        offer_groups,
#if defined(HAVE_MAX_FRAGMENT) && !defined(NO_WOLFSSL_CLIENT)
        ask_for_fragments,
#endif
#if defined(WOLFSSL_DTLS)
        configure_datagrams,
#endif
        configure_resumption,
    };
    int result = OK;
    for (size_t i = 0; result == OK && i < sizeof STAGES / sizeof *STAGES; i++) {
        result = STAGES[i](connection);
    }
    return tlscost_error_of(result);
}
