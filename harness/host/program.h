#ifndef TLSCOST_PROGRAM_H
#define TLSCOST_PROGRAM_H

#include "options.h"

/* Exit status: 0 confirmed, 1 failed, 2 bad arguments. */
int tlscost_host_main(tlscost_role role, int argc, char **argv);

/* Does one job. counted/jobs.c or timed/jobs.c supplies it, whichever is linked. */
bool tlscost_run_job(const tlscost_options *options);

#endif
