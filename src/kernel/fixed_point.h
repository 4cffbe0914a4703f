/* Products in fixed point. A block of that type has no fused operations, and its multiplications are of two sorts:
 * by signs, which is exact, and by factors below 1, which rounds. The factor is the second operand. */
#pragma once

#include "base/q15.h"
#include "kernel/block.h"

/* Whether it is a constant whose lanes are all 1, 0 or -1. */
bool holds_signs(const Block *block, int node);

/* OP_MUL or a fused operation, in those terms. */
int build_fixed_product(Builder *b, Opcode opcode, int x, int y, int z);
