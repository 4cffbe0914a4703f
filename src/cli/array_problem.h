/* What whorl run is to do with an array, as a problem. Both functions give out its shape and field, and make in complex
 * if it has to be. */
#pragma once

#include "cli/array.h"
#include "cli/command.h"

typedef struct {
    whorl_kind kind[WHORL_MAX_RANK];
    int count;
} Kinds;

/* Bare names parted by commas, such as DCT2,DFT. Any other text gives none. */
Kinds kinds_named(Context *context, const char *text);

whorl_problem problem_of_kinds(Invocation *call, Kinds kinds, Array *in, Array *out);
whorl_problem problem_of_formula(Invocation *call, const Term *formula, Array *in, Array *out);

/* A problem whose formula is one transform by name, such as RDFT(m,n), by its kinds instead, with the batch as its
 * first axis. Any other problem stays as it is. */
whorl_problem problem_by_axes(Invocation *call, const Term *formula, const whorl_problem *problem);
