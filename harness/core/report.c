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
        [TLSCOST_TOO_MANY_STEPS] = "the handshake took more steps than the harness can measure",
    };
    const tlscost_tls *tls = peer->tls;
    if (result == TLSCOST_UNSUPPORTED) {
        tlscost_report(output, "unsupported message=this build of %s lacks %s", tls->library->name,
                       tls->unsupported(peer->scenario));
        return;
    }
    if (result > 0) {
        tlscost_report(output, "failed message=%s", CHECKS[result]);
        return;
    }
    tlscost_failure failure;
    tls->explain(peer->connection, result, &failure);
    const char *during = peer->phase == TLSCOST_PHASE_SETUP ? "set-up" : "the payload";
    if (peer->phase == TLSCOST_PHASE_HANDSHAKE) {
        during = tls->step_name(peer->connection, peer->traffic.step_count);
        if (failure.small_buffer != NULL) {
            tlscost_report(output, "unsupported message=this build of %s lacks %s that holds %s",
                           tls->library->name, failure.small_buffer, during);
            return;
        }
    }
    tlscost_report(output, "failed message=%s (%s, in %s%s)%s", failure.words, failure.code, during,
                   peer->is_first_of_two ? " of the connection to be resumed" : "",
                   failure.certificate_faults);
}

/* In as many lines as it takes. */
static void report_regions(tlscost_output_fn output, const tlscost_peer *peer)
{
    const tlscost_traffic *traffic = &peer->traffic;
    char names[LINE_CAPACITY - 100] = ",setup,send,receive";
    for (unsigned i = 0; i < traffic->step_count + traffic->transfer_count + traffic->chain_count;
         i++) {
        if (strlen(names) > sizeof names - 50) {
            tlscost_report(output, "regions names=%s", names + 1);
            names[0] = '\0';
        }
        const size_t length = strlen(names);
        if (i < traffic->step_count) {
            (void)snprintf(names + length, sizeof names - length, ",%s",
                           peer->tls->step_name(peer->connection, i));
        } else {
            (void)snprintf(names + length, sizeof names - length, ",%s_%u",
                           traffic->chain_count > 0 ? "chain" : "transfer",
                           i - traffic->step_count);
        }
    }
    tlscost_report(output, "regions names=%s", names + 1);
}

void tlscost_report_peer(tlscost_output_fn output, const tlscost_peer *peer, int result)
{
    const tlscost_negotiated *negotiated = &peer->negotiated;
    const tlscost_traffic *traffic = &peer->traffic;
    if (peer->scenario->variant.max_fragment_bytes != 0) {
        tlscost_report(output, "longest type=%u bytes=%u", (unsigned)peer->longest_message_type,
                       (unsigned)peer->longest_record_bytes);
    }
    if (result != 0) {
        report_failure(output, peer, result);
        return;
    }
    tlscost_report(output,
                   "connected suite_id=%d suite=%s curve=%s dh_bits=%zu key_bits=%zu "
                   "payload_sent=%zu payload_received=%zu sent_bytes=%zu round_trips=%u "
                   "encrypt_then_mac=%s protocol=%s resumed=%s client_key_bits=%zu "
                   "connection_id_bytes=%zu record_bytes=%zu largest_send=%zu context_bytes=%zu",
                   negotiated->suite_id, peer->tls->suite_name(negotiated->suite_id),
                   negotiated->curve, negotiated->dh_bits, negotiated->key_bits[TLSCOST_SERVER],
                   traffic->payload_sent.bytes, traffic->payload_received.bytes,
                   traffic->handshake_bytes_sent, traffic->round_trips,
                   negotiated->encrypt_then_mac ? "yes" : "no", negotiated->protocol,
                   negotiated->resumed ? "yes" : "no", negotiated->key_bits[TLSCOST_CLIENT],
                   negotiated->connection_id_bytes, negotiated->record_bytes, traffic->largest_send,
                   negotiated->context_bytes);
    for (unsigned i = 0; i < traffic->transfer_count; i++) {
        const tlscost_flow *flow = &traffic->transfers[i];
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
