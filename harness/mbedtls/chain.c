#include "chain.h"

#if defined(TLSCOST_COSTS_CHAIN)

typedef struct {
    const mbedtls_x509_crt *sent;
    const mbedtls_x509_crt_profile *profile;
    const char *name;
    mbedtls_x509_crt copy;
    mbedtls_x509_crt issuer;
    bool has_issuer;
} chain_link;

static bool is_wanted(const tlscost_peer *peer)
{
    const tlscost_scenario *scenario = peer->scenario;
    return scenario->role == TLSCOST_CLIENT && scenario->modulus_bits == 0 &&
           scenario->variant.resume == TLSCOST_RESUME_NONE && scenario->transfers.count == 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): mbedTLS fixes the type. */
static int tlscost_glue_note_path(void *context, mbedtls_x509_crt *certificate, int depth,
                                  uint32_t *flags)
{
    (void)flags;
    if (depth >= 0 && depth < TLSCOST_MAX_PATH) {
        ((tlscost_observed *)context)->path[depth] = certificate;
    }
    return 0;
}

void tlscost_chain_watch(tlscost_peer *peer)
{
    if (is_wanted(peer)) {
        mbedtls_ssl_conf_verify(&peer->config, tlscost_glue_note_path, &peer->observed);
    }
}

/* NULL for a certificate that was sent, and that verification never needed. */
static const mbedtls_x509_crt *issuer_of(const tlscost_observed *observed,
                                         const mbedtls_x509_crt *sent)
{
    for (size_t depth = 0; depth + 1 < TLSCOST_MAX_PATH; depth++) {
        if (observed->path[depth] == sent) {
            return observed->path[depth + 1];
        }
    }
    return NULL;
}

static int tlscost_glue_check_link(void *argument)
{
    chain_link *link = argument;
    uint32_t flags = 0;
    const int result =
        mbedtls_x509_crt_parse_der(&link->copy, link->sent->raw.p, link->sent->raw.len);
    if (result != 0 || !link->has_issuer) {
        return result;
    }
    return mbedtls_x509_crt_verify_with_profile(&link->copy, &link->issuer, NULL, link->profile,
                                                link->name, &flags, NULL, NULL);
}

/* The issuer is parsed afresh: its key in the handshake now holds values that verifying cached. */
static int cost_link(tlscost_peer *peer, const mbedtls_x509_crt *sent, unsigned region)
{
    const mbedtls_x509_crt *issuer = issuer_of(&peer->observed, sent);
    chain_link link = {
        .sent = sent,
        .profile = &peer->profile,
        .name = peer->observed.chain_count == 0 ? peer->scenario->server_name : NULL,
        .has_issuer = issuer != NULL,
    };
    mbedtls_x509_crt_init(&link.copy);
    mbedtls_x509_crt_init(&link.issuer);
    int result = issuer == NULL
                     ? 0
                     : mbedtls_x509_crt_parse_der(&link.issuer, issuer->raw.p, issuer->raw.len);
    if (result == 0) {
        result = peer->meter.measure(peer->meter.context, region, tlscost_glue_check_link, &link);
    }
    mbedtls_x509_crt_free(&link.copy);
    mbedtls_x509_crt_free(&link.issuer);
    return result;
}

int tlscost_chain_cost(tlscost_peer *peer)
{
    tlscost_observed *observed = &peer->observed;
    const mbedtls_x509_crt *sent = is_wanted(peer) ? mbedtls_ssl_get_peer_cert(&peer->ssl) : NULL;
    if (sent != NULL && peer->meter.seal != NULL) {
        peer->meter.seal(peer->meter.context);
    }
    for (; sent != NULL; sent = sent->next) {
        const unsigned region =
            TLSCOST_REGION_FIRST_STEP + observed->step_count + observed->chain_count;
        const int result =
            region == TLSCOST_MAX_REGIONS ? TLSCOST_TOO_MANY_STEPS : cost_link(peer, sent, region);
        if (result != 0) {
            return result;
        }
        observed->chain_count++;
    }
    return 0;
}

#endif
