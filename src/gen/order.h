/* Outputs in other orders than the natural one. */
#pragma once

#include "formula/term.h"

/* The formula with its output in digit-reversed order. The digits are the radix as often as it divides the length, and
 * then the prime factors of the rest. */
const Term *digit_reversed(Terms *t, const Term *formula, int64_t radix);

/* The DFT whose root is the given power of the usual one, as the prime-factor algorithm needs in place and in order. */
const Term *rotated(Terms *t, const Term *dft, int64_t rotation);
