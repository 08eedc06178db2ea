/* One life of an operation's state. Each starts from an empty heap and a newly seeded generator. */
#ifndef TLSCOST_TRIAL_H
#define TLSCOST_TRIAL_H

#include "runner.h"

#define TLSCOST_BUFFER_BYTES (TLSCOST_MOST_MESSAGE_BYTES + TLSCOST_MOST_ADDED_BYTES)
#define TLSCOST_ALIGNED __attribute__((aligned(16)))

typedef struct {
    const tlscost_runner *runner;
    uint32_t seed;
    const tlscost_operation *operation;
    tlscost_call call;
    void *state;
    tlscost_heap heap;
    size_t generator_bytes; /* of the heap, and no part of the operation */
    char fault[160];        /* the first thing that went wrong */
} tlscost_trial;

/* Notes a fault, unless there is an earlier one. Returns false. */
__attribute__((format(printf, 2, 3))) bool tlscost_trial_fail(tlscost_trial *trial,
                                                              const char *format, ...);

/* Runs `prepare`. Whatever it returns, tlscost_trial_close must follow. */
bool tlscost_trial_open(tlscost_trial *trial, const tlscost_operation *operation);

/* Judges what a step returned, and what it left in the call. */
bool tlscost_trial_judge(tlscost_trial *trial, const char *step, int result);

/* Runs `confirm`, if there is one. */
bool tlscost_trial_confirm(tlscost_trial *trial);

/* False if anything has gone wrong. */
bool tlscost_trial_close(tlscost_trial *trial);

/* All of the above, around one run that is not counted. */
bool tlscost_trial_perform(tlscost_trial *trial, const tlscost_operation *operation);

/* checks.c: the data that an operation is given, and the checks of what it makes of them. */

bool tlscost_has_known_answer(const tlscost_operation *operation);
bool tlscost_has_round_trip(const tlscost_operation *operation);

/* Each returns false after noting a fault in the trial. */
bool tlscost_check_known_answer(tlscost_trial *trial, const tlscost_operation *operation);

/* Fills in the call that is to be measured. */
bool tlscost_lay_out_call(tlscost_trial *trial, const tlscost_primitive_request *request);

/* After a trial of that call, whose input it then overwrites. */
bool tlscost_check_round_trip(tlscost_trial *trial, const tlscost_operation *operation);

#endif
