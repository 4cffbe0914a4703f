/* Compares results with a formula's matrix in long double. */
#pragma once

#include "cli/command.h"

/* The same on every run, and exact in f32. */
Complex *sample_vectors(Context *context, int64_t count);

/* An equal formula that is quick to evaluate: transforms too long for their defining sums are broken down. */
const Term *reference_of(Terms *t, const Term *formula);

/* The relative error of the plan's result on a sample, in the 2-norm. */
double plan_error(Invocation *call, const whorl_plan *plan, const Term *formula);

/* Half the distance from 1 to the next number of the type. */
double unit_roundoff(whorl_type type);
