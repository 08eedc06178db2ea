/* The lines that say what a device is. Every answer with numbers in it starts with them. */
#ifndef TLSCOST_IDENTITY_H
#define TLSCOST_IDENTITY_H

#include "core/report.h"
#include "counter.h"

void tlscost_report_identity(tlscost_output_fn output, const tlscost_board *board);

void tlscost_report_proof(tlscost_output_fn output, const tlscost_proof *proof);

void tlscost_report_suites(tlscost_output_fn output);

#endif
