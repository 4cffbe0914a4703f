/* What WHORL_VERBOSE=1 writes to standard error: each plan, each failure, and at exit the plans' calls and times. */
#pragma once

#include "base/context.h"

typedef struct Tally Tally;

bool is_verbose(void);

/* context_run for a function of whorl.h. It tells of a failure, which FFTW's interface cannot. */
whorl_status run_verbosely(const char *outcome_of_failure, void (*job)(Context *, void *), void *argument,
                           whorl_error *error);

/* Announces a new plan. Plans with one title share a tally, which lasts as long as the process. */
Tally *tally_plan(const char *title, const char *chosen_by, const char *code, double planning_seconds);
void tally_call(Tally *tally, double seconds);
