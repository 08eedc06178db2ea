#include "report.h"

#include "mbedtls/step_names.h"
#include "mbedtls/unsupported.h"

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
        if (tlscost_suite_needs(*id, NULL, &needs)) {
            tlscost_report(output, "suite id=%d name=%s", *id,
                           mbedtls_ssl_get_ciphersuite_name(*id));
        }
    }
}

static void report_failure(tlscost_output_fn output, const tlscost_peer *peer, int result)
{
    static const char *const CHECKS[] = {
        [TLSCOST_WRONG_SUITE] = "another suite was negotiated than the one asked for",
        [TLSCOST_WRONG_GROUP] = "another group was negotiated than the one asked for",
        [TLSCOST_WRONG_KEY] = "the server's key does not have the level's size",
        [TLSCOST_WRONG_CLIENT_KEY] =
            "the client showed no certificate, or none of the level's size",
        [TLSCOST_NO_TICKET] = "the server gave no session ticket",
        [TLSCOST_NOT_RESUMED] = "the server did not resume the session, and made a full handshake",
        [TLSCOST_WRONG_PAYLOAD] = "the payload that arrived is not the one asked for",
        [TLSCOST_TOO_MANY_STEPS] = "the handshake took more steps than the harness can bill",
    };
    if (result == TLSCOST_UNSUPPORTED) {
        tlscost_report(output, "unsupported message=this build of mbedTLS lacks %s",
                       tlscost_lack(peer->scenario));
        return;
    }
    if (result > 0) {
        tlscost_report(output, "failed message=%s", CHECKS[result]);
        return;
    }
    char words[200] = "an error of mbedTLS";
    char flags[300] = "";
    const char *during = peer->phase == TLSCOST_PHASE_SETUP ? "set-up" : "the payload";
    if (peer->phase == TLSCOST_PHASE_HANDSHAKE) {
        during = tlscost_step_name(peer, peer->observed.step_count);
        const char *buffer = tlscost_lack_of_room(&peer->ssl, result);
        if (buffer != NULL) {
            tlscost_report(output,
                           "unsupported message=this build of mbedTLS lacks %s that holds %s",
                           buffer, during);
            return;
        }
    }
#if defined(MBEDTLS_ERROR_C)
    mbedtls_strerror(result, words, sizeof words);
#endif
#if defined(MBEDTLS_ERROR_C) && defined(MBEDTLS_X509_CRT_PARSE_C) &&                               \
    !defined(MBEDTLS_X509_REMOVE_INFO)
    if (result == MBEDTLS_ERR_X509_CERT_VERIFY_FAILED) {
        (void)mbedtls_x509_crt_verify_info(flags, sizeof flags, " ",
                                           mbedtls_ssl_get_verify_result(&peer->ssl));
    }
#endif
    tlscost_report(output, "failed message=%s (-0x%04X, in %s%s)%s", words, (unsigned)-result,
                   during, peer->is_first_of_two ? " of the connection to be resumed" : "", flags);
}

/* In as many lines as it takes. */
static void report_regions(tlscost_output_fn output, const tlscost_peer *peer)
{
    const tlscost_observed *observed = &peer->observed;
    char names[LINE_CAPACITY - 100] = ",setup,send,receive";
    for (unsigned i = 0;
         i < observed->step_count + observed->transfer_count + observed->chain_count; i++) {
        if (strlen(names) > sizeof names - 50) {
            tlscost_report(output, "regions names=%s", names + 1);
            names[0] = '\0';
        }
        const size_t length = strlen(names);
        if (i < observed->step_count) {
            (void)snprintf(names + length, sizeof names - length, ",%s",
                           tlscost_step_name(peer, i));
        } else {
            (void)snprintf(names + length, sizeof names - length, ",%s_%u",
                           observed->chain_count > 0 ? "chain" : "transfer",
                           i - observed->step_count);
        }
    }
    tlscost_report(output, "regions names=%s", names + 1);
}

/* The application places these structs, so neither the heap's meter nor the stack's sees them. */
static size_t context_bytes(const tlscost_peer *peer)
{
    const tlscost_variant *variant = &peer->scenario->variant;
    size_t bytes = sizeof peer->ssl + sizeof peer->config + sizeof peer->generator +
                   sizeof peer->ca + sizeof peer->key;
    bytes += variant->client_auth ? sizeof peer->certificate : 0;
    bytes += variant->resume != TLSCOST_RESUME_NONE ? sizeof peer->resumption.as : 0;
#if defined(TLSCOST_SETS_COOKIES)
    if (variant->protocol == TLSCOST_DTLS12 && peer->scenario->role == TLSCOST_SERVER) {
        bytes += sizeof peer->cookies;
    }
#endif
    return bytes;
}

void tlscost_report_peer(tlscost_output_fn output, const tlscost_peer *peer, int result)
{
    const tlscost_observed *observed = &peer->observed;
    if (result != 0) {
        report_failure(output, peer, result);
        return;
    }
    tlscost_report(output,
                   "connected suite_id=%d suite=%s curve=%s dh_bits=%zu key_bits=%zu "
                   "payload_sent=%zu payload_received=%zu sent_bytes=%zu round_trips=%u "
                   "encrypt_then_mac=%s protocol=%s resumed=%s client_key_bits=%zu "
                   "connection_id_bytes=%zu record_bytes=%zu largest_send=%zu context_bytes=%zu",
                   observed->suite_id, mbedtls_ssl_get_ciphersuite_name(observed->suite_id),
                   tlscost_compat_curve_name(observed->curve), observed->dh_bits,
                   observed->key_bits[TLSCOST_SERVER], observed->payload_sent.bytes,
                   observed->payload_received.bytes, observed->handshake_bytes_sent,
                   observed->round_trips, observed->encrypt_then_mac ? "yes" : "no",
                   observed->protocol, observed->resumed ? "yes" : "no",
                   observed->key_bits[TLSCOST_CLIENT], observed->connection_id_bytes,
                   observed->record_bytes, observed->largest_send, context_bytes(peer));
    for (unsigned i = 0; i < observed->transfer_count; i++) {
        const tlscost_flow *flow = &observed->transfers[i];
        tlscost_report(output, "transfer bytes=%zu records=%zu wire_bytes=%zu", flow->bytes,
                       flow->records, flow->wire_bytes);
    }
    report_regions(output, peer);
}

tlscost_peaks tlscost_peaks_of(const tlscost_heap *heap, const tlscost_stack *stack)
{
    return (tlscost_peaks){heap->peak, heap->largest, stack->peak};
}

void tlscost_report_memory(tlscost_output_fn output, tlscost_peaks peaks)
{
    tlscost_report(output, "memory heap_peak_bytes=%zu heap_largest_bytes=%zu stack_peak_bytes=%zu",
                   peaks.heap, peaks.largest_block, peaks.stack);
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
