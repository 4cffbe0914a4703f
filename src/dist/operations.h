/* A formula as a list of operations on digits of the index, in the order that they apply. The dist tag's rules for
 * terms that have too few copies to go round are applied on the way. */
#pragma once

#include "dist/placement.h"
#include "whorl_dist.h"

typedef enum {
    DO_APPLY, /* a term, which needs its digits whole */
    DO_SCALE, /* a diagonal, which needs nothing */
    DO_SWAP,  /* a stride permutation, which relabels two runs of digits */
    DO_PLACE, /* from here on, the data lies so */
} Deed;

/* I(outer) ⊗ term ⊗ I(inner) */
typedef struct {
    int64_t outer, inner;
    const Term *term;
    Deed deed;
    int first, middle, end; /* once it has a place in a course, the term's digits */
    Placement placement;    /* in this; for DO_PLACE, the new one */
} Operation;

typedef LIST(Operation) Operations;

typedef enum { UNCUT, CUT_IN_FREQUENCY, CUT_IN_TIME, CUT_IN_HALVES } Cut;

typedef struct {
    Cut cut;
    int64_t ranks;
    int64_t length, column; /* a DFT of that length is cut into columns of this one; any other evenly */
} Breakdown;

typedef struct {
    Operations list;
    whorl_exchange exchange; /* and chunks, if the formula names them */
    int chunks;
    bool has_placements;
    int64_t longest_cut; /* the longest DFT that has too few copies, or 0 */
} Flattened;

/* The formula may use so many ranks. */
Flattened flatten(Terms *t, const Term *formula, int64_t ranks, Breakdown breakdown);

/* The factor m of n, near the root, with which m and n / m come closest to multiples of those two. */
int64_t even_factor(int64_t n, int64_t of_factor, int64_t of_cofactor);

const Term *operation_term(Terms *t, const Operation *operation);

/* Cuts the placement for the operation, and moves it on to after that. False if the operation would need an exchange.
 */
bool work_in(Context *context, Operation *operation, Placement *placement);

/* The two lists are in one order. */
static inline whorl_exchange exchange_named(TermKind word) {
    return (whorl_exchange)(WHORL_ALL_TO_ALL + word - TERM_ALL_TO_ALL);
}
static inline TermKind word_for_exchange(whorl_exchange exchange) {
    return (TermKind)(TERM_ALL_TO_ALL + exchange - WHORL_ALL_TO_ALL);
}
