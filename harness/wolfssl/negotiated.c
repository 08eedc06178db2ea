#include "connection.h"

#define P521_BYTES 66

size_t tlscost_key_bits(bool is_rsa, int key_bytes)
{
    return !is_rsa && key_bytes == P521_BYTES ? 521 : 8 * (size_t)key_bytes;
}

static bool agreed_on_a_key(const WOLFSSL *ssl)
{
    if (!ssl->options.tls1_3) {
        return !ssl->options.resuming && ssl->specs.kea != psk_kea;
    }
#if defined(TLSCOST_HAS_TLS13_PSK)
    return !(ssl->options.pskNegotiated && ssl->options.noPskDheKe);
#else
    return true;
#endif
}

static const char *group_name(const WOLFSSL *ssl)
{
    if (!agreed_on_a_key(ssl)) {
        return "none";
    }
#if defined(HAVE_ECC) || defined(HAVE_CURVE25519) || defined(HAVE_CURVE448)
    for (const tlscost_group *group = TLSCOST_GROUPS; group->name != NULL; group++) {
#if defined(WOLFSSL_TLS13)
        if (ssl->options.tls1_3 && group->id == ssl->namedGroup) {
            return group->name;
        }
#endif
        if (!ssl->options.tls1_3 && group->oid != 0 && group->oid == ssl->ecdhCurveOID) {
            return group->name;
        }
    }
#endif
    return "unknown";
}

static size_t own_key_bits(const tlscost_connection *self)
{
#if !defined(NO_CERTS)
    const Options *options = &self->ssl->options;
    const bool shows = tlscost_is_client(self) || options->tls1_3 ? options->sendVerify == SEND_CERT
                                                                  : !options->usingPSK_cipher;
    if (shows && !options->resuming) {
        return tlscost_key_bits(self->context->privateKeyType == rsa_sa_algo,
                                self->context->privateKeySz);
    }
#endif
    (void)self;
    return 0;
}

void tlscost_note_negotiated(tlscost_connection *self)
{
    WOLFSSL *ssl = self->ssl;
    tlscost_negotiated *negotiated = self->negotiated;
    const int record_bytes = wolfSSL_GetMaxOutputSize(ssl);
    /* An application holds only pointers, so `context_bytes` is 0: all else is in the heap. */
    *negotiated = (tlscost_negotiated){
        .is_complete = true,
        .suite_id = (int)((unsigned)ssl->options.cipherSuite0 << 8U | ssl->options.cipherSuite),
        .protocol = wolfSSL_get_version(ssl),
        .resumed = wolfSSL_session_reused(ssl) == 1,
        .curve = group_name(ssl),
        .record_bytes = record_bytes < 0 ? 0 : (size_t)record_bytes,
    };
    negotiated->key_bits[self->scenario->role] = own_key_bits(self);
    negotiated->key_bits[tlscost_is_client(self) ? TLSCOST_SERVER : TLSCOST_CLIENT] =
        self->others_key_bits;
#if defined(HAVE_ENCRYPT_THEN_MAC) && !defined(WOLFSSL_AEAD_ONLY)
    negotiated->encrypt_then_mac = ssl->options.startedETMWrite;
#endif
#if defined(WOLFSSL_DTLS_CID)
    unsigned id_bytes = 0;
    if (wolfSSL_dtls_cid_is_enabled(ssl) == 1 &&
        wolfSSL_dtls_cid_get_tx_size(ssl, &id_bytes) == WOLFSSL_SUCCESS) {
        negotiated->connection_id_bytes = id_bytes;
    }
#endif
}
