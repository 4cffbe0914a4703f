/* Cuts a product into stages, each of which gathers, computes and scatters. Permutations and diagonals join the next
 * stage's gather, unless a buffer tag or the end comes first: then they join the last one's scatter. So do those of
 * an inner product that ends with a prefetch or bypass tag, or by undoing a fold. */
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
    /* If two are fused: the moves on the two sides of the tag, whose permutations cancel, and what follows them. */
    Moves before_tag, after_tag;
    const Term *second_body;
    bool has_joint; /* that tag, or else its boundary, is where two joined terms meet */
} Stage;

typedef LIST(Stage) Stages;

/* Keeps the work on a long run of them linear. */
enum { MAX_DIAGONALS = 6 };

/* There is always at least one. */
Stages stages_of(Terms *t, const Term *term, bool input_is_real);

/* Those of second · first, with a fused tag between them, where diagonals may make real data complex. */
Stages stages_of_joined(Terms *t, const Term *first, const Term *second, bool input_is_real, bool mixes_parts);
