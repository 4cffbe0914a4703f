#include "kernel/value.h"

#include "base/q15.h"

#include <float.h>
#include <math.h>

static bool is_unit(long double x) { return fabsl(fabsl(x) - 1) < DBL_EPSILON / 64; }

static int alternating(Builder *b, long double even, long double odd) {
    long double lanes[MAX_LANES];
    for (int i = 0; i < MAX_LANES; i++) lanes[i] = i % 2 ? odd : even;
    return build_constant(b, lanes);
}

static int uniform(Builder *b, long double x) { return alternating(b, x, x); }

int parts_swapped(Builder *b, int node) {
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
    if (x.turned != other.turned) return other.turned;
    return x.scale != other.scale ? x.scale > other.scale : x.node <= other.node;
}

static Value plain_sum(Builder *b, Value base, Value other, bool adds) {
    int mirrored = adds ? NONE : find_arithmetic(b, OP_SUB, other.node, base.node);
    if (mirrored != NONE) return (Value){-base.scale, mirrored, base.turned};
    return (Value){base.scale, build_arithmetic(b, adds ? OP_ADD : OP_SUB, base.node, other.node, NONE), base.turned};
}

/* The same value with only its sign pending, and its factor i if that may stay. */
static Value settled(Builder *b, Value x, bool may_stay_turned) {
    int node = value_node(b, (Value){fabsl(x.scale), x.node, x.turned && !may_stay_turned});
    return (Value){copysignl(1, x.scale), node, x.turned && may_stay_turned};
}

Value value_sum(Builder *b, Value x, Value y) {
    if (is_zero(x) || is_zero(y)) return is_zero(x) ? y : x;
    if (x.node == y.node && x.turned == y.turned) {
        bool cancels = is_unit(x.scale / y.scale) && x.scale * y.scale < 0;
        return cancels ? (Value){0} : (Value){x.scale + y.scale, x.node, x.turned};
    }
    if (is_fixed_point(b->block.real_bytes)) { /* the factors are what keeps the sum in range */
        bool are_alike = x.turned == y.turned;
        x = settled(b, x, are_alike);
        y = settled(b, y, are_alike);
    }
    Value base = keeps_its_factor(x, y) ? x : y, other = keeps_its_factor(x, y) ? y : x;
    long double ratio = other.scale / base.scale, size = is_unit(ratio) ? 1 : fabsl(ratio);
    bool adds = ratio > 0;
    if (base.turned == other.turned && size == 1) return plain_sum(b, base, other, adds);
    if (base.turned && !other.turned) { /* i·base + size·other, or the negative of size·other - i·base */
        int swapped = parts_swapped(b, base.node);
        int node = build_arithmetic(b, adds ? OP_FMADDSUB : OP_FMSUBADD, other.node, uniform(b, size), swapped);
        return (Value){adds ? base.scale : -base.scale, node, false};
    }
    bool turns = base.turned != other.turned;
    int operand = turns ? parts_swapped(b, other.node) : other.node;
    base.node =
        build_arithmetic(b, adds ? OP_FMA : OP_FNMA, operand, alternating(b, turns ? -size : size, size), base.node);
    return base;
}

/* The same value, with at most a real factor pending. */
static Value unturned(Builder *b, Value x) { return x.turned ? value_of(value_node(b, x)) : x; }

Value value_times_node(Builder *b, Value x, int node) {
    if (is_zero(x)) return x;
    x = unturned(b, x);
    x.node = build_arithmetic(b, OP_MUL, x.node, node, NONE);
    return x;
}

Value value_scaled_each(Builder *b, Value x, const long double *factors) {
    long double lanes[MAX_LANES];
    bool all_same = true;
    for (int i = 0; i < b->block.lanes; i++) {
        all_same &= factors[i] == factors[0];
        lanes[i] = factors[i] * (x.turned && i % 2 == 0 ? -x.scale : x.scale);
    }
    if (all_same || is_zero(x)) return value_scaled(x, factors[0]);
    int node = x.turned ? parts_swapped(b, x.node) : x.node;
    return value_of(build_arithmetic(b, OP_MUL, node, build_constant(b, lanes), NONE));
}

/* The node's negative for no more than the node costs, or NONE. */
static int negated(Builder *b, int node) {
    Op op = b->block.ops.items[node];
    if (op.opcode != OP_SUB && op.opcode != OP_FNMA) return NONE;
    if (op.opcode == OP_SUB) return build_arithmetic(b, OP_SUB, op.operand[1], op.operand[0], NONE);
    return build_arithmetic(b, OP_FMS, op.operand[0], op.operand[1], op.operand[2]);
}

int value_node(Builder *b, Value x) {
    if (is_zero(x)) return uniform(b, 0);
    int node = x.turned || !is_unit(x.scale) ? NONE : x.scale > 0 ? x.node : negated(b, x.node);
    if (node != NONE) return node;
    node = x.turned ? parts_swapped(b, x.node) : x.node;
    return build_arithmetic(b, OP_MUL, node, alternating(b, x.turned ? -x.scale : x.scale, x.scale), NONE);
}
