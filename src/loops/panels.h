/* A ⊗ lanes(n, ν, w) as n/w panels, in each of which the lanes' loop is the innermost of every pass:
 * (A·B) ⊗ I(w) = (A ⊗ I(w))·(B ⊗ I(w)). */
#pragma once

#include "formula/term.h"
#include "machine/machine.h"

const Term *in_panels(Terms *t, const Target *target, Repeated columns);
