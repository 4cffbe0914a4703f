/* What a problem does along one axis, as a formula. */
#pragma once

#include "formula/term.h"
#include "machine/machine.h"
#include "plan/problem.h"

/* The transform with its padding, shifts and order, but without its share of the scale. An empty batch counts as 1. */
const Term *axis_formula(Terms *t, const Problem *problem, const Target *target, int axis);

/* That share. */
long double axis_scale(const Problem *problem, int axis);

/* From a natural spectrum to the axis's own order. */
const Term *axis_order(Terms *t, const Problem *problem, const Target *target, int axis);

Target problem_target(const Problem *problem);
