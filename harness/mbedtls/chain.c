/* Measures a user's chain certificate by certificate. */
#include "connection.h"

#if defined(TLSCOST_COSTS_CHAIN)

typedef struct {
    const mbedtls_x509_crt *sent;
    const mbedtls_x509_crt_profile *profile;
    const char *name;
    mbedtls_x509_crt copy;
    mbedtls_x509_crt issuer;
    bool has_issuer;
} signed_by;

/* NOLINTNEXTLINE(readability-non-const-parameter): mbedTLS fixes the type. */
static int tlscost_glue_note_path(void *context, mbedtls_x509_crt *certificate, int depth,
                                  uint32_t *flags)
{
    (void)flags;
    if (depth >= 0 && depth < TLSCOST_MAX_PATH) {
        ((tlscost_connection *)context)->path[depth] = certificate;
    }
    return 0;
}

void tlscost_chain_watch(tlscost_connection *self)
{
    if (tlscost_measures_chain(self->scenario)) {
        mbedtls_ssl_conf_verify(&self->config, tlscost_glue_note_path, self);
    }
}

const mbedtls_x509_crt *tlscost_chain_at(const tlscost_connection *self, unsigned index)
{
    const mbedtls_x509_crt *sent = mbedtls_ssl_get_peer_cert(&self->ssl);
    for (; sent != NULL && index > 0; index--) {
        sent = sent->next;
    }
    return sent;
}

/* NULL for a certificate that was sent, and that verification never needed. */
static const mbedtls_x509_crt *issuer_of(const tlscost_connection *self,
                                         const mbedtls_x509_crt *sent)
{
    for (size_t depth = 0; depth + 1 < TLSCOST_MAX_PATH; depth++) {
        if (self->path[depth] == sent) {
            return self->path[depth + 1];
        }
    }
    return NULL;
}

static int tlscost_glue_check_link(void *argument)
{
    signed_by *pair = argument;
    uint32_t flags = 0;
    const int result =
        mbedtls_x509_crt_parse_der(&pair->copy, pair->sent->raw.p, pair->sent->raw.len);
    if (result != 0 || !pair->has_issuer) {
        return result;
    }
    return mbedtls_x509_crt_verify_with_profile(&pair->copy, &pair->issuer, NULL, pair->profile,
                                                pair->name, &flags, NULL, NULL);
}

/* The issuer is parsed afresh: its key in the handshake now holds values that verifying cached. */
int tlscost_chain_check(tlscost_connection *self, unsigned region, unsigned index)
{
    const mbedtls_x509_crt *sent = tlscost_chain_at(self, index);
    const mbedtls_x509_crt *issuer = issuer_of(self, sent);
    signed_by pair = {
        .sent = sent,
        .profile = &self->profile,
        .name = index == 0 ? self->scenario->server_name : NULL,
        .has_issuer = issuer != NULL,
    };
    mbedtls_x509_crt_init(&pair.copy);
    mbedtls_x509_crt_init(&pair.issuer);
    int result = issuer == NULL
                     ? 0
                     : mbedtls_x509_crt_parse_der(&pair.issuer, issuer->raw.p, issuer->raw.len);
    if (result == 0) {
        result = self->meter.measure(self->meter.context, region, tlscost_glue_check_link, &pair);
    }
    mbedtls_x509_crt_free(&pair.copy);
    mbedtls_x509_crt_free(&pair.issuer);
    return result;
}

#endif
