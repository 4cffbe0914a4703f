/* What the rules for filter banks share: each makes a kernel for a few neighbouring outputs, and the loops around it
 * are the same for all. */
#pragma once

#include "formula/filters.h"
#include "rules/rule.h"

/* bank ⊗ I(columns) */
typedef struct {
    const Term *taps; /* NULL if the term is no such thing */
    BankForm form;
    Sliding axis;
    int64_t channels, columns;
} Bank;

Bank bank_in(Context *context, const Term *term);

/* The body takes [channel][frame] to [output][filter], for so many outputs. `before` is NULL, or the operand that
 * multiplies copies of a frame for the body. */
const Term *bank_loops(Terms *t, Bank b, const Term *body, int64_t outputs, const Term *before, const Setting *setting);
