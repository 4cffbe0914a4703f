/* Where a selection (a permutation, padding, truncation) reads each of its outputs. */
#pragma once

#include "formula/term.h"

enum { NO_SOURCE = -1 };

/* For each row, the column of its 1, or NO_SOURCE. */
int64_t *selection_sources(Context *context, const Term *selection);

/* For each column of a scatterable selection, the row of its 1, or NO_SOURCE. */
int64_t *selection_targets(Context *context, const Term *selection);
