/* Where a selection (a permutation, padding, truncation) reads each of its outputs. */
#pragma once

#include "formula/term.h"

enum { NO_SOURCE = -1 };

/* What lies past a signal's ends, as in PyWavelets. */
typedef enum {
    BORDER_SYMMETRIC,
    BORDER_ZERO,
    BORDER_PERIODIC,
    BORDER_PERIODIZATION,
    BORDER_REFLECT,
    BORDER_CONSTANT,
    BORDER_COUNT
} Border;

/* For each row, the column of its 1, or NO_SOURCE. */
int64_t *selection_sources(Context *context, const Term *selection);

/* For each column, the first row that has a 1 in it, or NO_SOURCE. */
int64_t *selection_targets(Context *context, const Term *selection);

static inline int64_t window_source(const Term *window, int64_t row) {
    int64_t column = row + window->param[2];
    return column >= 0 && column < window->columns ? column : NO_SOURCE;
}
