#include "kernel/block.h"

#include "kernel/fixed_point.h"

#include <float.h>
#include <string.h>

enum { MAX_BLOCK_OPS = 1 << 20 };

static int append(Builder *b, const Op *op) {
    if (b->block.ops.count == MAX_BLOCK_OPS)
        context_fail(b->context, WHORL_TOO_LARGE, "a kernel has more than %d operations", MAX_BLOCK_OPS);
    PUSH(b->context, b->block.ops, *op);
    return b->block.ops.count - 1;
}

static bool same_access(const Access *a, const Access *b) {
    return a->stream == b->stream && a->offset == b->offset && a->lanes == b->lanes && a->broadcast == b->broadcast &&
           a->index_stream == b->index_stream && a->index_offset == b->index_offset;
}

static bool same(const Op *a, const Op *b, size_t lanes) {
    if (a->opcode != b->opcode || memcmp(a->operand, b->operand, sizeof a->operand) != 0) return false;
    switch (a->opcode) {
    case OP_CONSTANT: return memcmp(a->constant, b->constant, lanes * sizeof *a->constant) == 0;
    case OP_LOAD: return same_access(&a->access, &b->access);
    case OP_SHUFFLE: return memcmp(a->pattern, b->pattern, lanes * sizeof *a->pattern) == 0;
    default: return true;
    }
}

static uint64_t hash_of(const Op *op, uint64_t detail) {
    return hash_bytes(hash_mix(detail, op->opcode), op->operand, sizeof op->operand);
}

static int intern(Builder *b, Op op, uint64_t detail) {
    void **place = map_place(b->context, &b->known, hash_of(&op, detail));
    const int *known = *place;
    if (known && same(&b->block.ops.items[*known], &op, (size_t)b->block.lanes)) return *known;
    if (op.opcode == OP_CONSTANT) op.constant = COPY(b->context, double, op.constant, b->block.lanes);
    int index = append(b, &op);
    *place = COPY(b->context, int, &index, 1);
    return index;
}

int build_constant(Builder *b, const long double *lanes) {
    double rounded[MAX_LANES];
    for (int i = 0; i < b->block.lanes; i++)
        rounded[i] = b->block.real_bytes == sizeof(float) ? (double)(float)lanes[i] : (double)lanes[i];
    Op op = {OP_CONSTANT, {NONE, NONE, NONE}, true, .constant = rounded};
    return intern(b, op, hash_bytes(0, rounded, (size_t)b->block.lanes * sizeof *rounded));
}

int build_load(Builder *b, Access access, int mask) {
    uint64_t place = hash_mix(hash_mix((uint64_t)access.offset, 0), (uint64_t)access.index_offset);
    return intern(b, (Op){OP_LOAD, {mask, NONE, NONE}, true, .access = access},
                  hash_mix(place, (uint64_t)access.stream << MAX_LANES | (uint64_t)access.lanes));
}

void build_store(Builder *b, Access access, int mask, int value) {
    append(b, &(Op){OP_STORE, {mask, value, NONE}, true, .access = access});
}

int build_shuffle(Builder *b, int first, int second, const int *pattern) {
    int lanes = b->block.lanes;
    Op op = {OP_SHUFFLE, {NONE, NONE, NONE}, true, .pattern = {0}};
    bool is_identity = true;
    for (int i = 0; i < lanes; i++) {
        op.pattern[i] = NONE;
        if (pattern[i] == NONE) continue;
        int source = pattern[i] < lanes ? first : second;
        int side = op.operand[0] != NONE && op.operand[0] != source;
        op.operand[side] = source;
        op.pattern[i] = side * lanes + pattern[i] % lanes;
        is_identity &= op.pattern[i] == i;
    }
    return is_identity ? op.operand[0] : intern(b, op, hash_bytes(0, op.pattern, sizeof op.pattern));
}

int build_operation(Builder *b, Opcode opcode, int x, int y, int z) {
    bool swap = opcode == OP_ADD && x > y;
    return intern(b, (Op){opcode, {swap ? y : x, swap ? x : y, z}, b->on_demand, .constant = NULL}, 0);
}

int build_arithmetic(Builder *b, Opcode opcode, int x, int y, int z) {
    if (opcode >= OP_MUL && is_fixed_point(b->block.real_bytes)) return build_fixed_product(b, opcode, x, y, z);
    return build_operation(b, opcode, x, y, z);
}

int find_arithmetic(const Builder *b, Opcode opcode, int x, int y) {
    Op op = {opcode, {x, y, NONE}, .constant = NULL};
    const int *known = map_find(&b->known, hash_of(&op, 0));
    return known && same(&b->block.ops.items[*known], &op, 0) ? *known : NONE;
}
