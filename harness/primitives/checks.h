/* The data that an operation is given, and the checks of what it makes of them. */
#ifndef TLSCOST_CHECKS_H
#define TLSCOST_CHECKS_H

#include "trial.h"

bool tlscost_has_known_answer(const tlscost_operation *operation);
bool tlscost_has_round_trip(const tlscost_operation *operation);

/* Each returns false after noting a fault in the trial. */
bool tlscost_check_known_answer(tlscost_trial *trial, const tlscost_operation *operation);

/* Fills in the call that is to be measured. */
bool tlscost_lay_out_call(tlscost_trial *trial, const tlscost_order *order);

/* After a trial of that call, whose input it then overwrites. */
bool tlscost_check_round_trip(tlscost_trial *trial, const tlscost_operation *operation);

#endif
