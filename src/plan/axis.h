/* What a problem does along one axis, as a formula. */
#pragma once

#include "formula/term.h"
#include "machine/machine.h"
#include "plan/problem.h"

/* The transform with its shifts and order, on the input that it reads and up to the output that it computes: so with
 * padding before it and a cut behind it, but not the reverse. It lacks its share of the scale. An empty batch counts
 * as 1. */
const Term *axis_formula(Terms *t, const Problem *problem, const Target *target, int axis);

/* That share. */
long double axis_scale(const Problem *problem, int axis);

/* From a natural spectrum to the axis's own order. */
const Term *axis_order(Terms *t, const Problem *problem, const Target *target, int axis);

Target problem_target(const Problem *problem);
