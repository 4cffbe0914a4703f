/* Any transform as a part of one complex DFT: after · cut · DFT · pad · before, or the real parts of that.
 * It does several times the work of the real rules, but asks nothing of a slow memory that a DFT does not. */
#pragma once

#include "formula/term.h"

/* A diagonal that can be had in parts. Entry i is factor · w(order, step·i + start), but for the exceptions. */
typedef struct {
    Complex factor;
    int64_t order, step, start;
    long double at_first, at_end; /* entries 0 and `end` are multiplied by these */
    int64_t end;                  /* and those past it by the imaginary unit */
} Weights;

typedef struct {
    TermKind kind; /* DFT or IDFT */
    int64_t length;
    Weights before, after;
    bool gives_real;
} Embedding;

/* With is_orthogonal, the ends are weighted as WHORL_ORTHO has them. The common scale is left out. */
Embedding embedding_of(const Term *transform, bool is_orthogonal);

bool weights_are_ones(const Weights *weights, int64_t length);
/* The diagonal of `count` entries from `first` on. Its tables have about √count entries. */
const Term *weights_part(Terms *t, const Weights *weights, int64_t first, int64_t count);
