/* A ⊗ lanes(n, ν, w) as panels of w columns and one of the rest, in each of which the lanes' loop is the innermost of
 * every pass: (A·B) ⊗ I(w) = (A ⊗ I(w))·(B ⊗ I(w)). */
#pragma once

#include "formula/term.h"
#include "machine/machine.h"

const Term *in_panels(Terms *t, const Target *target, const Term *body, int64_t n, const Term *tag);
