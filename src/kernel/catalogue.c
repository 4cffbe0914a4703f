#include "kernel/catalogue.h"

#include <stdlib.h>
#include <string.h>

/* A constant's last bits depend on the width of long double where it was worked out. */
static uint64_t rounded_bits(double constant) {
    enum { IGNORED_BITS = 4 };
    uint64_t bits = 0;
    constant += 0.0; /* so does the sign of a zero */
    memcpy(&bits, &constant, sizeof bits);
    return (bits + (1 << (IGNORED_BITS - 1))) >> IGNORED_BITS;
}

uint64_t block_key(const Block *block) {
    uint64_t key = hash_mix((uint64_t)block->real_bytes << 8, (uint64_t)block->lanes);
    for (const Op *op = block->ops.items; op < block->ops.items + block->ops.count; op++) {
        const Access *a = &op->access;
        key = hash_mix(key, op->opcode);
        for (int k = 0; k < MAX_OPERANDS; k++) key = hash_mix(key, (uint64_t)op->operand[k]);
        for (int i = 0; i < block->lanes && (op->opcode == OP_CONSTANT || op->opcode == OP_SHUFFLE); i++)
            key = hash_mix(key, op->opcode == OP_CONSTANT ? rounded_bits(op->constant[i]) : (uint64_t)op->pattern[i]);
        if (!is_access(op)) continue;
        const int64_t facts[] = {a->stream,       a->lanes,        a->broadcast,
                                 a->index_stream, a->index_offset, accesses_data(op) ? 0 : a->offset};
        for (int i = 0; i < LENGTH(facts); i++) key = hash_mix(key, (uint64_t)facts[i]);
    }
    return key;
}

int compare_keys(const void *left, const void *right) {
    const KeyedCodelet *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

const KeyedCodelet *catalogue_find(const Catalogue *catalogue, uint64_t key) {
    if (catalogue->codelet_count == 0) return NULL;
    return bsearch(&(KeyedCodelet){key}, catalogue->codelets, (size_t)catalogue->codelet_count, sizeof(KeyedCodelet),
                   compare_keys);
}
