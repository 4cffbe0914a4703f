/* How a formula, which knows only a length, applies to an array's last axes. */
#pragma once

#include "formula/term.h"

enum { MAX_ARRAY_RANK = 64 };

typedef struct {
    int rank;
    int64_t sizes[MAX_ARRAY_RANK];
} ArrayShape;

/* It takes as few axes as make up its length, of which there must be one; *batch_rank gets how many are left. */
ArrayShape result_shape(const Terms *t, const Term *formula, const ArrayShape *in, int *batch_rank);

/* Of a kernel or a second matrix. One of another rank is only a list of values. */
void check_operand_shape(const Terms *t, const Term *formula, const ArrayShape *given, const char *name);

const Term *on_both_parts_in_shape(Terms *t, const Term *real);
