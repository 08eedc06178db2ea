/* What the other peer showed. wolfSSL frees that within the step, so a callback takes note. */
#include "connection.h"

#include <string.h>

#if !defined(NO_CERTS)

/* Only a client of the user's chain keeps a copy, outside the heap that is metered. */
static struct {
    unsigned count;
    tlscost_bytes certificates[MAX_CHAIN_DEPTH];
    unsigned char bytes[MAX_CERTIFICATE_SZ];
} chain;

typedef struct {
    const tlscost_connection *connection;
    unsigned index;
} chain_link;

static void keep_chain(const WOLFSSL_X509_STORE_CTX *store)
{
    size_t used = 0;
    for (chain.count = 0; chain.count < (unsigned)store->totalCerts; chain.count++) {
        const WOLFSSL_BUFFER_INFO *sent = &store->certs[chain.count];
        if (chain.count == MAX_CHAIN_DEPTH || sent->length > sizeof chain.bytes - used) {
            return; /* wolfSSL has refused such a message before */
        }
        memcpy(chain.bytes + used, sent->buffer, sent->length);
        chain.certificates[chain.count] = (tlscost_bytes){chain.bytes + used, sent->length};
        used += sent->length;
    }
}

static size_t others_key_bits(const WOLFSSL *ssl)
{
#if !defined(NO_RSA)
    if (ssl->peerRsaKeyPresent) {
        return tlscost_key_bits(true, wc_RsaEncryptSize(ssl->peerRsaKey));
    }
#endif
#if defined(HAVE_ECC)
    if (ssl->peerEccDsaKeyPresent) {
        return tlscost_key_bits(false, wc_ecc_size(ssl->peerEccDsaKey));
    }
#endif
    return 0;
}

/* It hands wolfSSL's own verdict back, and overrules nothing. */
static int tlscost_unbilled_note_peer(int is_verified, WOLFSSL_X509_STORE_CTX *store)
{
    tlscost_connection *self = store->userCtx;
    tlscost_notify(&self->meter, self->meter.pause);
    if (is_verified && store->error_depth == 0) {
        self->others_key_bits = others_key_bits(self->ssl);
        if (tlscost_is_client(self) && self->scenario->modulus_bits == 0) {
            keep_chain(store);
        }
    }
    tlscost_notify(&self->meter, self->meter.resume);
    return is_verified;
}

void tlscost_chain_watch(tlscost_connection *self, int verify_mode)
{
    wolfSSL_set_verify(self->ssl, verify_mode, tlscost_unbilled_note_peer);
    wolfSSL_SetCertCbCtx(self->ssl, self);
}

tlscost_bytes tlscost_chain_at(const tlscost_connection *self, unsigned index)
{
    const bool has_chain = tlscost_is_client(self) && self->others_key_bits != 0 &&
                           self->scenario->modulus_bits == 0 && index < chain.count;
    return has_chain ? chain.certificates[index] : (tlscost_bytes){NULL, 0};
}

/* The context still holds the intermediates that the handshake verified, each as bytes. */
static int tlscost_glue_check_link(void *argument)
{
    const chain_link *wanted = argument;
    const tlscost_bytes der = chain.certificates[wanted->index];
    const char *name = wanted->connection->scenario->server_name;
    const bool is_leaf = wanted->index == 0;
    DecodedCert parsed;
    InitDecodedCert(&parsed, der.data, (word32)der.size, NULL);
    int result = ParseCertRelative(&parsed, is_leaf ? CERT_TYPE : CHAIN_CERT_TYPE, VERIFY,
                                   wanted->connection->context->cm, NULL);
    if (result == 0 && is_leaf) {
        result = CheckHostName(&parsed, name, strlen(name), 0, 0);
    }
    FreeDecodedCert(&parsed);
    /* As in the handshake, one that lies past the trusted root needs no signer. */
    return !is_leaf && (result == ASN_NO_SIGNER_E || result == ASN_SELF_SIGNED_E) ? 0 : result;
}

int tlscost_chain_check(tlscost_connection *self, unsigned region, unsigned index)
{
    return self->meter.measure(self->meter.context, region, tlscost_glue_check_link,
                               &(chain_link){self, index});
}

#else

tlscost_bytes tlscost_chain_at(const tlscost_connection *self, unsigned index)
{
    (void)self, (void)index;
    return (tlscost_bytes){NULL, 0};
}

int tlscost_chain_check(tlscost_connection *self, unsigned region, unsigned index)
{
    (void)self, (void)region, (void)index;
    return NOT_COMPILED_IN;
}

#endif
