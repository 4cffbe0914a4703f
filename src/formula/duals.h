/* What transposition and inversion share: each transform has a partner that is both, up to weights. */
#pragma once

#include "formula/term.h"

/* DCT3(n) for DCT2(n), and so on. */
const Term *partner_of(Terms *t, const Term *transform);

/* For an operator: the same of its children's duals, in the reverse order where they apply one after the other. */
const Term *dual_of_operator(Terms *t, const Term *term, const Term *(*dual)(Terms *, const Term *));

_Noreturn void refuse_dual(Terms *t, const Term *term);
