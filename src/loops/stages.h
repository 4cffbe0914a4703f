/* Cuts a product into stages, each of which gathers, computes and scatters. Permutations and diagonals join the next
 * stage's gather, unless a buffer tag or the end comes first: then they join the last one's scatter. */
#pragma once

#include "formula/term.h"

/* Of a vector. */
typedef struct {
    int64_t length;
    bool is_real;
} Shape;

/* I(outer) ⊗ term ⊗ I, for a term that is one selection, diagonal or regrouping. */
typedef struct {
    const Term *term;
    int64_t outer;
    Shape input;
} Move;

typedef LIST(Move) Moves;

typedef struct {
    Moves gather, scatter; /* in the order that they apply */
    const Term *body;      /* NULL for a copy */
    const Term *boundary;  /* the tag that follows the scatter, or NULL */
    Shape result;          /* after the scatter */
} Stage;

typedef LIST(Stage) Stages;

/* There is always at least one. */
Stages stages_of(Terms *t, const Term *term, bool input_is_real);
