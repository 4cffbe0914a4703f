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
    /* With fused loops, the body is I(p) ⊗ A, and then come these diagonals and I(p) ⊗ B. */
    Moves between;
    const Term *second_body;
} Stage;

typedef LIST(Stage) Stages;

/* Keeps the work on a long run of them linear. */
enum { MAX_DIAGONALS = 6 };

/* The I ⊗ A of a body that can be fused. */
static inline Repeated outermost_loop(const Term *body) {
    return as_repeated(body->kind == TERM_PAR ? body->child[0] : body);
}

/* There is always at least one. */
Stages stages_of(Terms *t, const Term *term, bool input_is_real);
