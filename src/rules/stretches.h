/* An axis's outputs in equal blocks, cut into a head, a middle and a tail. Only the two ends reach past the signal, so
 * only they need maps and masks, and those stay short. */
#pragma once

#include "formula/filters.h"

typedef struct {
    Sliding blocks; /* a frame for each */
    int64_t kept;   /* of their outputs; the last block may have too many */
} Stretch;

typedef struct {
    Stretch items[3];
    int count;
} Stretches;

/* With so many outputs in a block. The head and the middle have a multiple of `granule` blocks. With has_tail, the last
 * block is not in the middle. */
Stretches stretches_of(Sliding axis, int64_t outputs, int64_t granule, bool has_tail);

/* The results of terms that all take the whole input, one after the other. */
const Term *on_one_input(Terms *t, const Term *const *parts, int count);

/* From [outer][n][inner] to [count][outputs of the block], for a block that takes [outer][frame][inner]. */
const Term *block_by_block(Terms *t, const Term *block, Sliding axis, int64_t outputs, int64_t outer, int64_t inner);
