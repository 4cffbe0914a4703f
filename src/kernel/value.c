#include "kernel/value.h"

#include <float.h>
#include <math.h>

static bool is_unit(long double x) { return fabsl(fabsl(x) - 1) < DBL_EPSILON / 64; }

static int alternating(Builder *b, long double even, long double odd) {
    long double lanes[MAX_LANES];
    for (int i = 0; i < MAX_LANES; i++) lanes[i] = i % 2 ? odd : even;
    return build_constant(b, lanes);
}

static int uniform(Builder *b, long double x) { return alternating(b, x, x); }

static int parts_swapped(Builder *b, int node) {
    int pattern[MAX_LANES];
    for (int i = 0; i < MAX_LANES; i++) pattern[i] = i ^ 1;
    return build_shuffle(b, node, NONE, pattern);
}

Value value_scaled(Value x, long double factor) {
    x.scale *= factor;
    return x;
}

Value value_turned(Value x) { return (Value){x.turned ? -x.scale : x.scale, x.node, !x.turned}; }

/* A factor of 1 needs no multiplication in the end; failing that, a ratio under 1 keeps the rounding small. */
static bool keeps_its_factor(Value x, Value other) {
    if (!is_unit(x.scale / other.scale))
        return is_unit(x.scale) || (!is_unit(other.scale) && fabsl(x.scale) > fabsl(other.scale));
    return x.turned != other.turned ? other.turned : x.scale >= other.scale;
}

Value value_sum(Builder *b, Value x, Value y) {
    if (is_zero(x) || is_zero(y)) return is_zero(x) ? y : x;
    Value base = keeps_its_factor(x, y) ? x : y, other = keeps_its_factor(x, y) ? y : x;
    long double ratio = other.scale / base.scale, size = is_unit(ratio) ? 1 : fabsl(ratio);
    bool adds = ratio > 0;
    int node = NONE;
    if (base.turned == other.turned && size == 1)
        node = build_arithmetic(b, adds ? OP_ADD : OP_SUB, base.node, other.node, NONE);
    else if (base.turned == other.turned)
        node = build_arithmetic(b, adds ? OP_FMA : OP_FNMA, other.node, uniform(b, size), base.node);
    else if (other.turned) {
        int swapped = parts_swapped(b, other.node);
        node = build_arithmetic(b, adds ? OP_FMA : OP_FNMA, swapped, alternating(b, -size, size), base.node);
    } else { /* i·base + size·other, or the negative of size·other - i·base */
        int swapped = parts_swapped(b, base.node);
        node = build_arithmetic(b, adds ? OP_FMADDSUB : OP_FMSUBADD, other.node, uniform(b, size), swapped);
        return (Value){adds ? base.scale : -base.scale, node, false};
    }
    return (Value){base.scale, node, base.turned};
}

Value value_times(Builder *b, Value x, Complex factor) {
    return value_sum(b, value_scaled(x, factor.re), value_scaled(value_turned(x), factor.im));
}

Value value_times_nodes(Builder *b, Value x, int re, int im) {
    if (is_zero(x)) return x;
    if (im == NONE) {
        x.node = build_arithmetic(b, OP_MUL, x.node, re, NONE);
        return x;
    }
    int cross = build_arithmetic(b, OP_MUL, parts_swapped(b, x.node), im, NONE);
    x.node = build_arithmetic(b, OP_FMADDSUB, x.node, re, cross);
    return x;
}

Value value_times_each(Builder *b, Value x, const Complex *factors) {
    Complex pending = x.turned ? (Complex){0, x.scale} : (Complex){x.scale, 0};
    long double re[MAX_LANES], im[MAX_LANES];
    Complex first = factors[0];
    bool all_same = true, all_real = true;
    for (int i = 0; i < b->block.lanes; i++) {
        Complex factor = complex_product(factors[i / 2], pending);
        re[i] = factor.re;
        im[i] = factor.im;
        all_same &= complex_equal(factors[i / 2], first);
        all_real &= factor.im == 0;
    }
    if (all_same || is_zero(x)) return value_times(b, x, first);
    int real_parts = build_constant(b, re);
    return value_times_nodes(b, value_of(x.node), real_parts, all_real ? NONE : build_constant(b, im));
}

int value_node(Builder *b, Value x) {
    if (is_zero(x)) return uniform(b, 0);
    if (!x.turned)
        return is_unit(x.scale) && x.scale > 0 ? x.node
                                               : build_arithmetic(b, OP_MUL, x.node, uniform(b, x.scale), NONE);
    int swapped = parts_swapped(b, x.node);
    return build_arithmetic(b, OP_MUL, swapped, alternating(b, -x.scale, x.scale), NONE);
}
