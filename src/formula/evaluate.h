/* What a formula means: its matrix applied in long double, with each transform taken from its defining sum. */
#pragma once

#include "formula/term.h"

/* Applies term ⊗ I(count): x is a row-major matrix with count columns, and so is the result.
 * For the identity as x, that is the dense matrix of a complex-linear term. */
Complex *evaluate(Context *context, const Term *term, const Complex *x, int64_t count);
