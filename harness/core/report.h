/* Result lines: a word, then `key=value` fields. A `message` field takes the rest of its line. */
#ifndef TLSCOST_REPORT_H
#define TLSCOST_REPORT_H

#include "heap.h"
#include "peer.h"
#include "probes.h"
#include "stack.h"

/* Takes one whole line, its newline included. */
typedef void (*tlscost_output_fn)(const char *line);

__attribute__((format(printf, 2, 3))) void tlscost_report(tlscost_output_fn output,
                                                          const char *format, ...);

/* A small printf has no 64-bit numbers. */
typedef struct {
    char text[sizeof "18446744073709551615"];
} tlscost_decimal;

tlscost_decimal tlscost_in_decimal(uint64_t number);

/* `result` is what tlscost_peer_run returned. */
void tlscost_report_peer(tlscost_output_fn output, const tlscost_peer *peer, int result);

typedef struct {
    size_t heap;
    size_t largest_block;
    size_t stack;
} tlscost_peaks;

tlscost_peaks tlscost_peaks_of(const tlscost_heap *heap, const tlscost_stack *stack);

void tlscost_report_memory(tlscost_output_fn output, tlscost_peaks peaks);

void tlscost_report_spans(tlscost_output_fn output, const tlscost_probes *probes);

#endif
