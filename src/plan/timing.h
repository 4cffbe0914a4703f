/* Times code on private arrays. */
#pragma once

#include "plan/pipeline.h"

/* An output starts this far into its page, so that loads and stores do not meet in the low address bits. */
enum { ARRAY_SKEW_BYTES = 2048 };

/* The best of some rounds, each long enough for the clock, in seconds for one run. */
double time_executable(const Executable *executable, const void *in, void *out, void *workspace, double round_seconds,
                       int rounds);

typedef struct {
    Terms *terms;
    Request request;
    int threads; /* for each candidate, unless 0 */
    char *in, *out;
} Trials;

/* Makes the arrays. False if there is no memory for them, or the deadline leaves no room to compare plans that take
 * about this long. */
bool trials_prepare(Trials *trials, Cost cost);

/* A Stopwatch on Trials. */
double time_trial(void *trials, const Term *formula);
