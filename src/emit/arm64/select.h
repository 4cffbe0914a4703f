/* Instruction selection: a block's operations as NEON instructions, still in SSA form. */
#pragma once

#include "emit/arm64/address.h"

enum { NEON_WORDS = NEON_BYTES / 4 };

typedef enum {
    ROLE_NOTHING,  /* a store that has joined a later one */
    ROLE_CONSTANT, /* no code: it lies in the pool, at access */
    ROLE_RESIDENT, /* no code: it lies at access, and may be read at any time */
    ROLE_LOAD,     /* (mask, NONE, whether all of the mask is set) */
    ROLE_STORE,    /* (mask, value, that or else the value after it in memory) */
    ROLE_PLAIN,    /* (n, m) */
    ROLE_TIED,     /* (n, m, the value that the result overwrites) */
} Role;

typedef struct {
    Role role;
    int source[MAX_OPERANDS];
    A64 form; /* without its registers; for memory, only the bytes that one transfer moves, or 0 if none can */
    Access access;
    int neighbour[2]; /* of a load or constant: those just before and after it in memory, or NONE */
} NeonInstruction;

typedef LIST(NeonInstruction) NeonInstructions;

/* Adds the constants to the pool. */
NeonInstructions neon_select(Context *context, Pool *pool, const Block *block);

/* One instruction of a shuffle. Each of its operands is 0 or 1 for a source of the shuffle, one of these, or NONE. */
enum { SHUFFLE_INDICES = 2, SHUFFLE_SO_FAR };

typedef struct {
    A64 form;
    int operand[MAX_OPERANDS];
    Words indices;
} ShuffleStep;

/* pattern picks words of the two sources laid end to end, or is NONE. Returns the number of steps. */
int neon_plan_shuffle(const Words *pattern, ShuffleStep steps[2]);

/* A load or store that has neither mask nor index, and what it stands for. */
typedef struct {
    int stream, bytes;
    int64_t offset;
    int index;
} Extent;

void sort_extents(Extent *extents, int count);

static inline bool is_just_before(const Extent *a, const Extent *b) {
    return a->stream == b->stream && a->bytes == b->bytes && a->offset + a->bytes == b->offset;
}

/* Tells the loads their neighbours, and joins neighbouring stores. */
void neon_find_pairs(Context *context, NeonInstructions instructions);
