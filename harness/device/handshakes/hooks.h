/* The compiler's function hooks, and the names of the functions that call them. A device names
 * them itself, so that a saved log can be read without the program. */
#ifndef TLSCOST_HOOKS_H
#define TLSCOST_HOOKS_H

#include "core/probes.h"
#include "core/report.h"
#include "device/counter.h"

/* From now on, probed functions are billed to these. */
void tlscost_hooks_attach(tlscost_probes *probes);

/* Each overwrites `scratch`. The first needs a heap. */
void tlscost_hooks_find_prf(tlscost_probes *scratch, tlscost_counter *counter);
uint64_t tlscost_hooks_overhead(tlscost_probes *scratch, tlscost_read_counters_fn read,
                                void *context);

void tlscost_report_functions(tlscost_output_fn output, const tlscost_probes *probes,
                              const char *(*name_of)(uintptr_t address));

#endif
