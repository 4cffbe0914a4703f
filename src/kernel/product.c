#include "kernel/product.h"

#include "base/q15.h"

#include <math.h>

static bool is_uniform(const Builder *b, Parts x) {
    unsigned all = (1U << b->block.lanes) - 1;
    return (x.imaginary_lanes & all) == 0 || (x.imaginary_lanes & all) == all;
}

/* The same lanes of i·x. */
static Value turned(Builder *b, Parts x) {
    if (x.interleaved) return value_turned(x.value);
    long double signs[MAX_LANES];
    for (int i = 0; i < MAX_LANES; i++) signs[i] = x.imaginary_lanes >> i & 1 ? 1 : -1;
    return is_uniform(b, x) ? value_scaled(x.partner, signs[0]) : value_scaled_each(b, x.partner, signs);
}

Value parts_times(Builder *b, Parts x, Complex factor) {
    return value_sum(b, value_scaled(x.value, factor.re), value_scaled(turned(b, x), factor.im));
}

Value parts_times_nodes(Builder *b, Parts x, int re, int im) {
    Value value = x.value, other = turned(b, x);
    if (x.interleaved && is_zero(value)) return value;
    if (x.interleaved) {
        int cross = build_arithmetic(b, OP_MUL, parts_swapped(b, value.node), im, NONE);
        value.node = build_arithmetic(b, OP_FMADDSUB, value.node, re, cross);
        return value;
    }
    if (is_zero(value) || is_zero(other))
        return is_zero(value) ? value_times_node(b, other, im) : value_times_node(b, value, re);
    /* In fixed point the pending factor is what keeps the product in range. */
    bool must_shrink = is_fixed_point(b->block.real_bytes) && fabsl(value.scale) != 1;
    if (must_shrink || value.turned || other.turned || fabsl(value.scale) != fabsl(other.scale)) {
        value = value_of(value_node(b, value));
        other = value_of(value_node(b, other));
    }
    /* The first product is the one with the positive sign, if either has it. */
    bool value_first = value.scale >= other.scale;
    Value first = value_first ? value : other, second = value_first ? other : value;
    int product = build_arithmetic(b, OP_MUL, first.node, value_first ? re : im, NONE);
    first.node = build_arithmetic(b, first.scale == second.scale ? OP_FMA : OP_FNMA, second.node, value_first ? im : re,
                                  product);
    return first;
}

Value parts_times_each(Builder *b, Parts x, const Complex *factors) {
    long double re[MAX_LANES], im[MAX_LANES], scale = is_zero(x.value) ? 1 : x.value.scale;
    bool all_same = true, all_real = true;
    for (int i = 0; i < b->block.lanes; i++) {
        re[i] = factors[i].re * scale;
        im[i] = factors[i].im * scale;
        all_same &= complex_equal(factors[i], factors[0]);
        all_real &= factors[i].im == 0;
    }
    if (all_same) return parts_times(b, x, factors[0]);
    x.value.scale /= scale;
    x.partner.scale /= scale;
    int real_parts = build_constant(b, re);
    return all_real ? value_times_node(b, x.value, real_parts)
                    : parts_times_nodes(b, x, real_parts, build_constant(b, im));
}
