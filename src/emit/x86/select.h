/* Instruction selection: a block's operations as x86 instructions, still in SSA form. */
#pragma once

#include "emit/native/pool.h"
#include "emit/x86/encode.h"

typedef enum {
    SHAPE_CONSTANT, /* no code: it lies in the pool */
    SHAPE_RESIDENT, /* no code: it lies at access, and may be read at any time */
    SHAPE_LOAD,     /* (mask) */
    SHAPE_STORE,    /* (mask, value) */
    SHAPE_UNARY,
    SHAPE_BINARY,
    SHAPE_COMMUTATIVE,
    SHAPE_FUSED,       /* a·b and c; the result overwrites one of them. The mnemonic is the 132 form */
    SHAPE_PERMUTE_TWO, /* (indices, first, second); the result overwrites one of the first two */
} Shape;

typedef struct {
    Shape shape;
    Mnemonic mnemonic;
    int source[MAX_OPERANDS];
    int immediate; /* or a constant's index in the pool */
    const Access *access;
} Instruction;

typedef struct {
    Context *context;
    Pool *pool;
    bool evex;
    int words; /* in a vector */
    LIST(Instruction) instructions;
    Map constants;
} Selector;

void select_block(Selector *s, const Block *block);

/* One bit for each. */
unsigned accessed_words(const Block *block, const Access *access);

int select_instruction(Selector *s, Instruction instruction);
int select_constant(Selector *s, const Words *words);

/* pattern picks words of the two sources laid end to end, or is NONE. second may be NONE. */
int select_shuffle(Selector *s, int first, int second, const Words *pattern);
