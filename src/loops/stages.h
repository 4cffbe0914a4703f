/* Cuts a product into stages, each of which gathers, computes and scatters. Permutations and diagonals join the next
 * stage's gather, unless a buffer tag or the end comes first: then they join the last one's scatter. */
#pragma once

#include "formula/term.h"

/* I(outer) ⊗ term ⊗ I, for a term that is one selection or one diagonal. */
typedef struct {
    const Term *term;
    int64_t outer;
} Move;

typedef LIST(Move) Moves;

typedef struct {
    Moves gather, scatter; /* in the order that they apply */
    const Term *body;      /* NULL for a copy */
    const Term *boundary;  /* the tag that follows the scatter, or NULL */
    int64_t length;        /* of what it scatters */
} Stage;

typedef LIST(Stage) Stages;

/* There is always at least one. */
Stages stages_of(Terms *t, const Term *term);
