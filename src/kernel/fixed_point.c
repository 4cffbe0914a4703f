#include "kernel/fixed_point.h"

/* NULL if it is not one. */
static const double *constant_in(const Block *block, int node) {
    return block->ops.items[node].opcode == OP_CONSTANT ? block->ops.items[node].constant : NULL;
}

bool holds_signs(const Block *block, int node) {
    const double *lanes = constant_in(block, node);
    for (int i = 0; lanes && i < block->lanes; i++)
        if (lanes[i] != 0 && fabs(lanes[i]) != 1) return false;
    return lanes != NULL;
}

static int times_constant(Builder *b, int x, const long double *factors) {
    long double signs[MAX_LANES] = {0}, rest[MAX_LANES] = {0}, rounded[MAX_LANES] = {0};
    bool all_one = true, all_signs = true, exceeds_one = false;
    for (int i = 0; i < b->block.lanes; i++) {
        long double steps = roundl(factors[i] * Q15_ONE);
        signs[i] = fabsl(steps) >= Q15_ONE ? copysignl(1, steps) : 0;
        rest[i] = factors[i] - signs[i];
        rounded[i] = (long double)q15_factor(factors[i]) / Q15_ONE;
        all_one &= steps == Q15_ONE;
        all_signs &= steps == signs[i] * Q15_ONE;
        exceeds_one |= fabsl(steps) > Q15_ONE;
    }
    if (all_one) return x;
    if (exceeds_one) {
        int whole = times_constant(b, x, signs);
        return build_operation(b, OP_ADD, whole, times_constant(b, x, rest), NONE);
    }
    return build_operation(b, OP_MUL, x, build_constant(b, all_signs ? signs : rounded), NONE);
}

/* x·y, negated in the lanes where the fused operation subtracts its addend. Signs join a constant factor. */
static int signed_product(Builder *b, int x, int y, Opcode fused) {
    const double *constant = y == NONE ? NULL : constant_in(&b->block, y);
    long double factors[MAX_LANES] = {0};
    for (int i = 0; i < b->block.lanes; i++)
        factors[i] = (subtracts_addend(fused, i) ? -1 : 1) * (constant ? constant[i] : 1);
    return times_constant(b, y == NONE || constant ? x : build_operation(b, OP_MUL, x, y, NONE), factors);
}

int build_fixed_product(Builder *b, Opcode opcode, int x, int y, int z) {
    int product = signed_product(b, x, y, OP_MUL);
    if (opcode == OP_MUL) return product;
    if (opcode == OP_FNMA) return build_operation(b, OP_SUB, z, product, NONE);
    if (opcode == OP_FMS) return build_operation(b, OP_SUB, product, z, NONE);
    Op addend = b->block.ops.items[z];
    z = addend.opcode == OP_MUL ? signed_product(b, addend.operand[0], addend.operand[1], opcode)
                                : signed_product(b, z, NONE, opcode);
    return build_operation(b, OP_ADD, product, z, NONE);
}
