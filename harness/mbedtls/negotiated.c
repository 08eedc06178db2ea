#include "connection.h"

#include <string.h>

#if !defined(TLSCOST_INSTALLED)

#if MBEDTLS_VERSION_MAJOR >= 3
#include <mbedtls/psa_util.h>
#include <ssl_misc.h>
#else
#include <mbedtls/ssl_internal.h>
#endif

#if MBEDTLS_VERSION_MAJOR >= 3 && defined(MBEDTLS_PSA_CRYPTO_C) && defined(TLSCOST_HAS_CURVES) &&  \
    defined(MBEDTLS_KEY_EXCHANGE_SOME_XXDH_PSA_ANY_ENABLED)
#define PSA_CURVE(handshake)                                                                       \
    mbedtls_ecc_group_from_psa(PSA_KEY_TYPE_ECC_GET_FAMILY((handshake)->xxdh_psa_type),            \
                               (handshake)->xxdh_psa_bits)
#elif MBEDTLS_VERSION_MAJOR < 3 && defined(MBEDTLS_USE_PSA_CRYPTO) && defined(MBEDTLS_ECDH_C)
#define PSA_CURVE(handshake)                                                                       \
    mbedtls_ecc_group_of_psa(PSA_KEY_TYPE_ECC_GET_FAMILY((handshake)->ecdh_psa_type),              \
                             (handshake)->ecdh_bits, 0)
#else
#define PSA_CURVE(handshake) MBEDTLS_ECP_DP_NONE
#endif

#if MBEDTLS_VERSION_MAJOR >= 4 || !defined(MBEDTLS_ECDH_C) ||                                      \
    (MBEDTLS_VERSION_MAJOR >= 3 &&                                                                 \
     (defined(MBEDTLS_USE_PSA_CRYPTO) ||                                                           \
      !defined(MBEDTLS_KEY_EXCHANGE_SOME_ECDH_OR_ECDHE_1_2_ENABLED)))
#define OWN_CURVE(handshake) MBEDTLS_ECP_DP_NONE
#elif defined(MBEDTLS_ECDH_LEGACY_CONTEXT) || MBEDTLS_VERSION_NUMBER < 0x02100000
#define OWN_CURVE(handshake) ((handshake)->ecdh_ctx.grp.id)
#else
#define OWN_CURVE(handshake) ((handshake)->ecdh_ctx.grp_id)
#endif

/* A client's flag says at first only that it has offered a session. */
static bool resumes(const mbedtls_ssl_context *ssl)
{
    const mbedtls_ssl_handshake_params *handshake = ssl->handshake;
#if defined(TLSCOST_HAS_TLS13) && defined(MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_SOME_PSK_ENABLED)
    if (ssl->tls_version == MBEDTLS_SSL_VERSION_TLS1_3 &&
        ssl->conf->endpoint == MBEDTLS_SSL_IS_CLIENT) {
        return handshake->resume && handshake->selected_identity == 0 &&
               (handshake->key_exchange_mode & MBEDTLS_SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK_ALL) != 0;
    }
#endif
    return handshake->resume;
}

#if defined(TLSCOST_HAS_CERTIFICATES)
static size_t others_key_bits(const mbedtls_ssl_context *ssl)
{
#if defined(MBEDTLS_SSL_KEEP_PEER_CERTIFICATE) || MBEDTLS_VERSION_NUMBER < 0x02110000
    const mbedtls_ssl_session *session = ssl->session_negotiate;
    return session == NULL || session->peer_cert == NULL
               ? 0
               : mbedtls_pk_get_bitlen(&session->peer_cert->pk);
#else
    return mbedtls_pk_get_bitlen(&ssl->handshake->peer_pubkey);
#endif
}

static size_t own_key_bits(const mbedtls_ssl_context *ssl)
{
#if MBEDTLS_VERSION_MAJOR < 3
    const bool was_asked = ssl->client_auth;
#elif defined(MBEDTLS_SSL_CLI_C)
    const bool was_asked = ssl->handshake->client_auth;
#else
    const bool was_asked = false;
#endif
    const mbedtls_ssl_key_cert *own = ssl->conf->key_cert;
    const bool shows = own != NULL && (was_asked || ssl->conf->endpoint == MBEDTLS_SSL_IS_SERVER);
    return shows ? mbedtls_pk_get_bitlen(&own->cert->pk) : 0;
}
#endif

static inline void note_size(size_t *noted, size_t size)
{
    *noted = size == 0 ? *noted : size;
}

static void note_step(tlscost_negotiated *negotiated, const mbedtls_ssl_context *ssl)
{
    const mbedtls_ssl_handshake_params *handshake = ssl->handshake;
    if (handshake == NULL) {
        return;
    }
    /* A server may ask for another group than the client tried first. */
    const mbedtls_ecp_group_id curves[] = {OWN_CURVE(handshake), PSA_CURVE(handshake)};
    for (size_t i = 0; i < sizeof curves / sizeof *curves; i++) {
        if (curves[i] != MBEDTLS_ECP_DP_NONE) {
            negotiated->curve = tlscost_compat_curve_name(curves[i]);
        }
    }
#if defined(MBEDTLS_DHM_C)
    note_size(&negotiated->dh_bits, mbedtls_mpi_bitlen(&handshake->dhm_ctx.P));
#endif
#if defined(TLSCOST_HAS_CERTIFICATES)
    const bool is_server = ssl->conf->endpoint == MBEDTLS_SSL_IS_SERVER;
    note_size(&negotiated->key_bits[is_server ? TLSCOST_SERVER : TLSCOST_CLIENT],
              own_key_bits(ssl));
    note_size(&negotiated->key_bits[is_server ? TLSCOST_CLIENT : TLSCOST_SERVER],
              others_key_bits(ssl));
#endif
    negotiated->resumed = resumes(ssl);
}

#endif

static bool encrypts_then_macs(const mbedtls_ssl_context *ssl)
{
#if defined(MBEDTLS_SSL_ENCRYPT_THEN_MAC)
    /* A server keeps the flag for any cipher, though the extension is for CBC alone. */
    return ssl->session->encrypt_then_mac == MBEDTLS_SSL_ETM_ENABLED &&
           strstr(mbedtls_ssl_get_ciphersuite(ssl), "-CBC-") != NULL;
#else
    (void)ssl;
    return false;
#endif
}

static void note_outcome(tlscost_negotiated *negotiated, mbedtls_ssl_context *ssl)
{
    negotiated->is_complete = true;
    negotiated->curve = negotiated->curve == NULL ? "none" : negotiated->curve;
    negotiated->suite_id = mbedtls_ssl_get_ciphersuite_id(mbedtls_ssl_get_ciphersuite(ssl));
    negotiated->protocol = mbedtls_ssl_get_version(ssl);
    negotiated->encrypt_then_mac = encrypts_then_macs(ssl);
    if (negotiated->resumed) {
        /* The session remembers a certificate, but this handshake showed none. */
        memset(negotiated->key_bits, 0, sizeof negotiated->key_bits);
    }
#if MBEDTLS_VERSION_NUMBER >= 0x020D0000
    const int record_bytes = mbedtls_ssl_get_max_out_record_payload(ssl);
    negotiated->record_bytes = record_bytes < 0 ? 0 : (size_t)record_bytes;
#else
    negotiated->record_bytes = TLSCOST_FULL_RECORD_BYTES;
#endif
#if defined(MBEDTLS_SSL_DTLS_CONNECTION_ID)
    int is_on = 0;
    unsigned char id[MBEDTLS_SSL_CID_OUT_LEN_MAX];
    size_t id_bytes = 0;
    if (mbedtls_ssl_get_peer_cid(ssl, &is_on, id, &id_bytes) == 0 && is_on) {
        negotiated->connection_id_bytes = id_bytes;
    }
#endif
}

static size_t context_bytes(const tlscost_connection *self)
{
    const tlscost_variant *variant = &self->scenario->variant;
    size_t bytes = sizeof self->ssl + sizeof self->config + sizeof self->generator +
                   sizeof self->ca + sizeof self->key;
    bytes += variant->client_auth ? sizeof self->certificate : 0;
    bytes += variant->resume != TLSCOST_RESUME_NONE ? sizeof self->resumption.as : 0;
#if defined(TLSCOST_SETS_COOKIES)
    if (variant->protocol == TLSCOST_DTLS12 && self->scenario->role == TLSCOST_SERVER) {
        bytes += sizeof self->cookies;
    }
#endif
    return bytes;
}

void tlscost_note_negotiated(tlscost_connection *self)
{
#if defined(TLSCOST_INSTALLED)
    tlscost_installed_note_step(self);
#else
    note_step(self->negotiated, &self->ssl);
#endif
    if (self->ssl.state == MBEDTLS_SSL_HANDSHAKE_OVER) {
        note_outcome(self->negotiated, &self->ssl);
        self->negotiated->context_bytes = context_bytes(self);
    }
}
