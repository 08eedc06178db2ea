#include "report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LINE_CAPACITY 768

void tlscost_report(tlscost_output_fn output, const char *format, ...)
{
    char line[LINE_CAPACITY] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    size_t length = 0;
    for (; line[length] != '\0'; length++) {
        if (line[length] == '\n') {
            line[length] = ' ';
        }
    }
    line[length] = '\n';
    output(line);
}

tlscost_decimal tlscost_in_decimal(uint64_t number)
{
    tlscost_decimal decimal = {""};
    size_t length = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10) {
        length++;
    }
    for (; length > 0; number /= 10) {
        decimal.text[--length] = (char)('0' + number % 10);
    }
    return decimal;
}

void tlscost_report_library(tlscost_output_fn output)
{
    tlscost_needs needs;
    tlscost_report(output, "library version=%s", MBEDTLS_VERSION_STRING);
    for (const int *id = mbedtls_ssl_list_ciphersuites(); *id != 0; id++) {
        if (tlscost_suite_needs(*id, &needs)) {
            tlscost_report(output, "suite id=%d name=%s", *id,
                           mbedtls_ssl_get_ciphersuite_name(*id));
        }
    }
}

static const char *step_name(int state)
{
    static const char *const NAMES[] = {
        [MBEDTLS_SSL_HELLO_REQUEST] = "hello_request",
        [MBEDTLS_SSL_CLIENT_HELLO] = "client_hello",
        [MBEDTLS_SSL_SERVER_HELLO] = "server_hello",
        [MBEDTLS_SSL_SERVER_CERTIFICATE] = "server_certificate",
        [MBEDTLS_SSL_SERVER_KEY_EXCHANGE] = "server_key_exchange",
        [MBEDTLS_SSL_CERTIFICATE_REQUEST] = "certificate_request",
        [MBEDTLS_SSL_SERVER_HELLO_DONE] = "server_hello_done",
        [MBEDTLS_SSL_CLIENT_CERTIFICATE] = "client_certificate",
        [MBEDTLS_SSL_CLIENT_KEY_EXCHANGE] = "client_key_exchange",
        [MBEDTLS_SSL_CERTIFICATE_VERIFY] = "certificate_verify",
        [MBEDTLS_SSL_CLIENT_CHANGE_CIPHER_SPEC] = "client_change_cipher_spec",
        [MBEDTLS_SSL_CLIENT_FINISHED] = "client_finished",
        [MBEDTLS_SSL_SERVER_CHANGE_CIPHER_SPEC] = "server_change_cipher_spec",
        [MBEDTLS_SSL_SERVER_FINISHED] = "server_finished",
        [MBEDTLS_SSL_FLUSH_BUFFERS] = "flush",
        [MBEDTLS_SSL_HANDSHAKE_WRAPUP] = "wrapup",
    };
    return (size_t)state < sizeof NAMES / sizeof *NAMES ? NAMES[state] : "other";
}

static void report_failure(tlscost_output_fn output, const tlscost_peer *peer, int result)
{
    static const char *const CHECKS[] = {
        [TLSCOST_UNSUPPORTED_SUITE] = "this build of mbedTLS lacks the suite",
        [TLSCOST_UNSUPPORTED_CURVE] = "this build of mbedTLS lacks the level's curve",
        [TLSCOST_WRONG_SUITE] = "another suite was negotiated than the one asked for",
        [TLSCOST_WRONG_GROUP] = "another group was negotiated than the level's",
        [TLSCOST_WRONG_KEY] = "the server's key does not have the level's size",
        [TLSCOST_WRONG_PAYLOAD] = "the payload that arrived is not the one asked for",
        [TLSCOST_TOO_MANY_STEPS] = "the handshake took more steps than the harness can bill",
    };
    if (result > 0) {
        const bool unsupported =
            result == TLSCOST_UNSUPPORTED_SUITE || result == TLSCOST_UNSUPPORTED_CURVE;
        tlscost_report(output, "%s message=%s", unsupported ? "unsupported" : "failed",
                       CHECKS[result]);
        return;
    }
    char words[200] = "an error of mbedTLS";
    char flags[300] = "";
    const char *during = peer->phase == TLSCOST_PHASE_SETUP ? "set-up" : "the payload";
    if (peer->phase == TLSCOST_PHASE_HANDSHAKE) {
        during = step_name(peer->observed.step_states[peer->observed.step_count]);
    }
#if defined(MBEDTLS_ERROR_C)
    mbedtls_strerror(result, words, sizeof words);
#endif
#if defined(MBEDTLS_ERROR_C) && defined(MBEDTLS_X509_CRT_PARSE_C)
    if (result == MBEDTLS_ERR_X509_CERT_VERIFY_FAILED) {
        (void)mbedtls_x509_crt_verify_info(flags, sizeof flags, " ",
                                           mbedtls_ssl_get_verify_result(&peer->ssl));
    }
#endif
    tlscost_report(output, "failed message=%s (-0x%04X, in %s)%s", words, (unsigned)-result, during,
                   flags);
}

static void report_regions(tlscost_output_fn output, const tlscost_observed *observed)
{
    char names[LINE_CAPACITY] = "";
    for (unsigned i = 0; i < observed->step_count + observed->transfer_count; i++) {
        const size_t length = strlen(names);
        if (i < observed->step_count) {
            (void)snprintf(names + length, sizeof names - length, ",%s",
                           step_name(observed->step_states[i]));
        } else {
            (void)snprintf(names + length, sizeof names - length, ",transfer_%u",
                           i - observed->step_count);
        }
    }
    tlscost_report(output, "regions names=setup,send,receive%s", names);
}

void tlscost_report_peer(tlscost_output_fn output, const tlscost_peer *peer, int result)
{
    const tlscost_observed *observed = &peer->observed;
    if (result != 0) {
        report_failure(output, peer, result);
        return;
    }
    /* The handshake was confirmed, so a curve that it agreed on is the peer's. */
    const mbedtls_ecp_curve_info *curve =
        observed->curve == MBEDTLS_ECP_DP_NONE ? NULL : peer->curve;
    tlscost_report(output,
                   "connected suite_id=%d suite=%s curve=%s dh_bits=%zu key_bits=%zu "
                   "payload_sent=%zu payload_received=%zu sent_bytes=%zu round_trips=%u "
                   "encrypt_then_mac=%s",
                   observed->suite_id, mbedtls_ssl_get_ciphersuite_name(observed->suite_id),
                   curve == NULL ? "none" : curve->name, observed->dh_bits, observed->key_bits,
                   observed->payload_sent.bytes, observed->payload_received.bytes,
                   observed->handshake_bytes_sent, observed->round_trips,
                   observed->encrypt_then_mac ? "yes" : "no");
    for (unsigned i = 0; i < observed->transfer_count; i++) {
        const tlscost_flow *flow = &observed->transfers[i];
        tlscost_report(output, "transfer bytes=%zu records=%zu wire_bytes=%zu", flow->bytes,
                       flow->records, flow->wire_bytes);
    }
    report_regions(output, observed);
}

void tlscost_report_memory(tlscost_output_fn output, const tlscost_heap *heap,
                           const tlscost_stack *stack)
{
    /* The application places these structs, so neither meter sees them. */
    const size_t context_bytes = sizeof(mbedtls_ssl_context) + sizeof(mbedtls_ssl_config) +
                                 sizeof(mbedtls_ctr_drbg_context) + sizeof(mbedtls_x509_crt) +
                                 sizeof(mbedtls_pk_context);
    tlscost_report(output,
                   "memory heap_peak_bytes=%zu heap_largest_bytes=%zu stack_peak_bytes=%zu "
                   "context_bytes=%zu",
                   heap->peak, heap->largest, stack->peak, context_bytes);
}

void tlscost_report_spans(tlscost_output_fn output, const tlscost_probes *probes)
{
    for (int i = 0; i < probes->span_count; i++) {
        const tlscost_span *span = &probes->spans[i];
        char counts[TLSCOST_MAX_COUNTERS * (1 + sizeof(tlscost_decimal))] = "";
        for (unsigned counter = 0; counter < TLSCOST_MAX_COUNTERS; counter++) {
            const size_t length = strlen(counts);
            const tlscost_decimal count = tlscost_in_decimal(span->counts[counter]);
            (void)snprintf(counts + length, sizeof counts - length, ",%s", count.text);
        }
        tlscost_report(output, "span parent=%d name=%" PRIuPTR " intervals=%" PRIu32 " counts=%s",
                       span->parent, span->name, span->intervals, counts + 1);
    }
}
