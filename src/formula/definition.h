/* The defining sums of the transforms. Every rule is checked against these, so they share nothing with the rules. */
#pragma once

#include "formula/term.h"

typedef struct Definition Definition;

const Definition *definition_of(Context *context, const Term *transform);

/* Output k is Σ entries[j]·x[j], of which a transform that gives reals keeps the real part. */
void definition_row(const Definition *definition, int64_t k, Complex *entries);

/* What a transform and its inverse together multiply by. But for the MDCT, the length of the DFT that it is a part of.
 */
int64_t logical_length(TermKind kind, int64_t n);
