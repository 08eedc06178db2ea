/* For a library that was installed without its source. It has no hook for entropy, and no header
 * of the handshake's state, so the linker's --wrap and the public context serve for both. */
#include "connection.h"

#if defined(TLSCOST_INSTALLED)

#if defined(MBEDTLS_ENTROPY_NV_SEED)
#error "with MBEDTLS_ENTROPY_NV_SEED, its generator cannot be seeded"
#endif
#if defined(TLSCOST_HAS_CERTIFICATES) && !defined(MBEDTLS_SSL_KEEP_PEER_CERTIFICATE)
#error "without MBEDTLS_SSL_KEEP_PEER_CERTIFICATE, it does not tell which key a peer showed"
#endif

#define WRAPPER(name) __asm__("__wrap_" #name)
#define REAL(name) __asm__("__real_" #name)

enum { PRE_SHARED_KEY_EXTENSION = 41 };

/* A program on the host is one peer. */
static const tlscost_port *running_port;
static psa_key_type_t share_type;
static size_t share_bits;
static bool has_signed;

__typeof__(psa_generate_key) generate_key WRAPPER(psa_generate_key);
__typeof__(psa_generate_key) real_generate_key REAL(psa_generate_key);
__typeof__(psa_sign_hash) sign_hash WRAPPER(psa_sign_hash);
__typeof__(psa_sign_hash) real_sign_hash REAL(psa_sign_hash);
int get_entropy(uint32_t flags, size_t *estimate_bits, unsigned char *output, size_t size)
    WRAPPER(mbedtls_platform_get_entropy);

int get_entropy(uint32_t flags, size_t *estimate_bits, unsigned char *output, size_t size)
{
    (void)flags;
    *estimate_bits = 8 * size;
    const bool drew =
        running_port != NULL && running_port->entropy(running_port->context, output, size) == 0;
    return drew ? 0 : PSA_ERROR_INSUFFICIENT_ENTROPY;
}

/* A peer's last share is in the group that was agreed on. */
psa_status_t generate_key(const psa_key_attributes_t *attributes, mbedtls_svc_key_id_t *key)
{
    if (PSA_KEY_TYPE_IS_ECC_KEY_PAIR(psa_get_key_type(attributes))) {
        share_type = psa_get_key_type(attributes);
        share_bits = psa_get_key_bits(attributes);
    }
    return real_generate_key(attributes, key);
}

psa_status_t sign_hash(mbedtls_svc_key_id_t key, psa_algorithm_t algorithm, const uint8_t *hash,
                       size_t hash_size, uint8_t *signature, size_t capacity, size_t *size)
{
    has_signed = true;
    return real_sign_hash(key, algorithm, hash, hash_size, signature, capacity, size);
}

void tlscost_installed_begin(const tlscost_connection *self)
{
    running_port = &self->port;
    share_bits = 0;
    has_signed = false;
}

#if defined(TLSCOST_HAS_TLS13) && defined(MBEDTLS_SSL_SESSION_TICKETS)
static size_t read_16(const unsigned char *bytes)
{
    return (size_t)bytes[0] << 8U | bytes[1];
}

/* From a ServerHello that the library has accepted. A ticket is offered before any other key. */
static bool selects_first_key(const unsigned char *hello, size_t size)
{
    const size_t session_id = 4 + 2 + 32;
    /* Past the session id, the suite, the compression and the length of the extensions. */
    size_t at = session_id + 1 + hello[session_id] + 2 + 1 + 2;
    for (; at + 6 <= size; at += 4 + read_16(hello + at + 2)) {
        if (read_16(hello + at) == PRE_SHARED_KEY_EXTENSION) {
            return read_16(hello + at + 4) == 0;
        }
    }
    return false;
}
#endif

/* Right after the step of ServerHello. */
static bool resumes(const mbedtls_ssl_context *ssl)
{
#if defined(TLSCOST_HAS_TLS13) && defined(MBEDTLS_SSL_SESSION_TICKETS)
    if (ssl->tls_version == MBEDTLS_SSL_VERSION_TLS1_3) {
        return ssl->session_negotiate->resumption_key_len != 0 &&
               (ssl->conf->endpoint == MBEDTLS_SSL_IS_SERVER ||
                selects_first_key(ssl->in_msg, ssl->in_hslen));
    }
#endif
    return ssl->state == MBEDTLS_SSL_SERVER_CHANGE_CIPHER_SPEC;
}

void tlscost_installed_note_step(const tlscost_connection *self)
{
    tlscost_negotiated *negotiated = self->negotiated;
    if (self->step_states[self->step_count - 1] == MBEDTLS_SSL_SERVER_HELLO) {
        negotiated->resumed = resumes(&self->ssl);
    }
#if defined(TLSCOST_HAS_CURVES)
    if (share_bits != 0) {
        negotiated->curve = tlscost_compat_curve_name(
            mbedtls_ecc_group_from_psa(PSA_KEY_TYPE_ECC_GET_FAMILY(share_type), share_bits));
    }
#endif
#if defined(TLSCOST_HAS_CERTIFICATES)
    const tlscost_role role = self->scenario->role;
    const mbedtls_ssl_session *session = self->ssl.session_negotiate;
    if (has_signed) {
        negotiated->key_bits[role] = mbedtls_pk_get_bitlen(&self->certificate.pk);
    }
    if (session != NULL && session->peer_cert != NULL) {
        negotiated->key_bits[role == TLSCOST_CLIENT ? TLSCOST_SERVER : TLSCOST_CLIENT] =
            mbedtls_pk_get_bitlen(&session->peer_cert->pk);
    }
#endif
}

#endif
