/* The compiler's function hooks, and the names of the functions that call them. A device names
 * them itself, so that a saved log can be read without the program. */
#ifndef TLSCOST_HOOKS_H
#define TLSCOST_HOOKS_H

#include "core/probes.h"
#include "core/report.h"
#include "device/counter.h"

/* From now on, probed functions are attributed to these. */
void tlscost_hooks_attach(tlscost_probes *probes);

/* Each empties `scratch`, and reads its counter. The first returns as a tlscost_trace_fn does. */
uintptr_t tlscost_hooks_trace(tlscost_probes *scratch, tlscost_work_fn work);
uint64_t tlscost_hooks_overhead(tlscost_probes *scratch);

void tlscost_report_functions(tlscost_output_fn output, const tlscost_probes *probes,
                              const char *(*name_of)(uintptr_t address));

#endif
