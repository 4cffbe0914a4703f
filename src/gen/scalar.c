#include "gen/scalar.h"

#include "base/q15.h"

#include <math.h>

/* ±node, or with no node any constant. */
typedef struct {
    int node;
    double factor;
} Lane;

static const Lane zero = {NONE, 0};

static bool is_trivial(Lane x) { return x.node == NONE && (x.factor == 0 || fabs(x.factor) == 1); }
static double sign_of(Lane x) { return x.factor < 0 ? -1 : 1; }
static Lane negated(Lane x) { return (Lane){x.node, -x.factor}; }

static int constant(Builder *b, double value) { return build_constant(b, &(long double){value}); }
static int magnitude(Builder *b, Lane x) { return x.node == NONE ? constant(b, fabs(x.factor)) : x.node; }

static int stored(Builder *b, Lane x) {
    if (x.node == NONE) return constant(b, x.factor);
    if (x.factor > 0) return x.node;
    int minus_one = constant(b, -1);
    Op op = b->block.ops.items[x.node];
    return op.opcode == OP_SUB ? build_arithmetic(b, OP_SUB, op.operand[1], op.operand[0], NONE)
                               : build_arithmetic(b, OP_MUL, x.node, minus_one, NONE);
}

static Lane product(Builder *b, Lane x, Lane y) {
    if (x.factor == 0 || y.factor == 0) return zero;
    if (is_trivial(x) || is_trivial(y)) return (Lane){is_trivial(x) ? y.node : x.node, x.factor * y.factor};
    if (is_fixed_point(b->block.real_bytes)) { /* halves round up, so a sign cannot leave the product */
        bool joins_factor = y.node == NONE && x.factor < 0;
        int first = stored(b, joins_factor ? negated(x) : x);
        return (Lane){build_arithmetic(b, OP_MUL, first, stored(b, joins_factor ? negated(y) : y), NONE), 1};
    }
    return (Lane){build_arithmetic(b, OP_MUL, magnitude(b, x), magnitude(b, y), NONE), sign_of(x) * sign_of(y)};
}

static Lane sum(Builder *b, Lane x, Lane y) {
    if (x.factor == 0 || y.factor == 0) return x.factor == 0 ? y : x;
    if (sign_of(x) < sign_of(y)) return sum(b, y, x);
    Opcode opcode = sign_of(x) == sign_of(y) ? OP_ADD : OP_SUB;
    return (Lane){build_arithmetic(b, opcode, magnitude(b, x), magnitude(b, y), NONE), sign_of(x)};
}

static Lane fused(Builder *b, Lane x, Lane y, Lane z, bool fuses) {
    if (!fuses || is_trivial(x) || is_trivial(y) || z.factor == 0) return sum(b, product(b, x, y), z);
    double sign = sign_of(x) * sign_of(y);
    Opcode opcode = sign == sign_of(z) ? OP_FMA : sign < 0 ? OP_FNMA : OP_FMS;
    return (Lane){build_arithmetic(b, opcode, magnitude(b, x), magnitude(b, y), magnitude(b, z)),
                  opcode == OP_FMA ? sign : 1};
}

/* x has the same lane of each operand. */
static Lane access_lane(Builder *b, const Op *op, int lane, const Lane *x) {
    Access access = op->access;
    if (!(access.lanes >> lane & 1)) return zero;
    access.offset += access.broadcast ? 0 : lane * b->block.real_bytes;
    access.lanes = 1;
    access.broadcast = false;
    if (op->opcode == OP_LOAD) return (Lane){build_load(b, access, x[0].node), 1};
    build_store(b, access, x[0].node, stored(b, x[1]));
    return zero;
}

static Lane lane_of(Builder *b, const Block *block, const Op *op, int lane, const Lane *values, bool fuses) {
    Lane x[MAX_OPERANDS];
    for (int k = 0; k < MAX_OPERANDS; k++)
        x[k] = op->operand[k] == NONE ? zero : values[op->operand[k] * block->lanes + lane];
    switch (op->opcode) {
    case OP_CONSTANT: return (Lane){NONE, op->constant[lane]};
    case OP_LOAD:
    case OP_STORE: return access_lane(b, op, lane, x);
    case OP_SHUFFLE: {
        int pick = op->pattern[lane];
        return pick == NONE ? zero : values[op->operand[pick / block->lanes] * block->lanes + pick % block->lanes];
    }
    case OP_ADD: return sum(b, x[0], x[1]);
    case OP_SUB: return sum(b, x[0], negated(x[1]));
    case OP_MUL: return product(b, x[0], x[1]);
    default:
        return fused(b, op->opcode == OP_FNMA ? negated(x[0]) : x[0], x[1],
                     subtracts_addend(op->opcode, lane) ? negated(x[2]) : x[2], fuses);
    }
}

Block block_scalarised(Context *context, const Block *block, bool fuses) {
    Builder b = {context, {block->real_bytes, 1, block->in_place}};
    Lane *values = NEW(context, Lane, (int64_t)block->ops.count * block->lanes);
    for (int i = 0; i < block->ops.count * block->lanes; i++)
        values[i] = lane_of(&b, block, &block->ops.items[i / block->lanes], i % block->lanes, values, fuses);
    return block_schedule(context, &b.block);
}

bool is_negation(const Block *block, const Op *op) {
    const Op *factor = op->opcode == OP_MUL && block->lanes == 1 ? &block->ops.items[op->operand[1]] : NULL;
    return factor && factor->opcode == OP_CONSTANT && factor->constant[0] == -1;
}
