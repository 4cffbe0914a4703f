#pragma once

#include "kernel/block.h"

/* The same work on single reals. Shuffles vanish, as do unused lanes and products by 0 and ±1, but for a negation
 * before a store. Unless it fuses, there are no FMAs. */
Block block_scalarised(Context *context, const Block *block, bool fuses);

/* In such a block. */
bool is_negation(const Block *block, const Op *op);
