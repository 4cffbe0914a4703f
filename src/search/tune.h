/* Improves on the cost model's choices by timing, one goal at a time from the top. */
#pragma once

#include "search/search.h"

/* How long a finished formula takes, in seconds, or infinity if it cannot be run. */
typedef double Stopwatch(void *state, const Term *formula);

/* Leaves the fastest options chosen. It starts no trial after which it expects planning to end past the deadline.
 * Returns their time, or 0 if nothing was timed. */
double search_tune(Search *search, Stopwatch *stopwatch, void *state, double deadline);
