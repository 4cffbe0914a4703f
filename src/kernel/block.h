/* The body of a kernel: straight-line SSA on vectors of reals. An operation's index names its result. */
#pragma once

#include "base/map.h"
#include "base/text.h"

enum { MAX_LANES = 16, MAX_OPERANDS = 3, NONE = -1 };

/* A stream is a pointer that the loops around a block advance. Those from STREAM_TABLE on are never written. */
enum { STREAM_IN, STREAM_OUT, STREAM_TABLE, MAX_STREAMS = 8 };

typedef enum {
    OP_CONSTANT,
    OP_LOAD,  /* (mask); the lanes that it does not load are zero */
    OP_STORE, /* (mask, value) */
    OP_SHUFFLE,
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_FMA,      /* a·b + c */
    OP_FNMA,     /* c - a·b */
    OP_FMS,      /* a·b - c */
    OP_FMADDSUB, /* a·b - c in the even lanes, a·b + c in the odd ones */
    OP_FMSUBADD, /* a·b + c in the even lanes, a·b - c in the odd ones */
    OP_COUNT,
} Opcode;

static inline bool subtracts_addend(Opcode fused, int lane) {
    return fused == OP_FMS || fused == (lane % 2 ? OP_FMSUBADD : OP_FMADDSUB);
}

/* Some lanes of a vector, whose lane 0 is at stream + offset + index, in bytes. A mask, if the operation has one, is a
 * vector whose lanes have all or none of their bits set, and only the former are accessed. */
typedef struct {
    int stream;
    unsigned lanes;   /* one bit each */
    bool broadcast;   /* one real for all lanes */
    int index_stream; /* NONE, or the stream with a 64-bit index at index_offset; if that is NONE, it is the index */
    int64_t offset, index_offset;
} Access;

typedef struct {
    Opcode opcode;
    int operand[MAX_OPERANDS]; /* NONE where absent */
    bool on_demand;            /* scheduled just before its first use, not in the order of building */
    union {
        Access access;
        int pattern[MAX_LANES]; /* lanes of the two operands laid end to end; NONE where any will do */
        const double *constant;
    };
} Op;

typedef struct {
    int real_bytes, lanes;
    bool in_place; /* a store may overwrite what a load reads */
    LIST(Op) ops;
} Block;

static inline bool is_access(const Op *op) { return op->opcode == OP_LOAD || op->opcode == OP_STORE; }

static inline int block_vector_bytes(const Block *block) { return block->lanes * block->real_bytes; }

static inline unsigned all_lanes(const Block *block) { return (1U << block->lanes) - 1; }

/* Whether no store of the block can change what the load reads. */
static inline bool can_be_read_again(const Block *block, const Access *load) {
    return load->stream >= STREAM_TABLE || !block->in_place;
}

/* Whether the lanes are a whole narrower vector, which needs no mask. */
static inline bool is_plain_width(unsigned lanes) {
    return lanes == 0x1 || lanes == 0x3 || lanes == 0xF || lanes == 0xFF || lanes == 0xFFFF;
}

/* Appends to a block, and gives back an earlier operation where one is the same. */
typedef struct {
    Context *context;
    Block block;
    Map known;
    bool on_demand; /* for what is built from now on */
} Builder;

int build_constant(Builder *b, const long double *lanes);
int build_load(Builder *b, Access access, int mask);
void build_store(Builder *b, Access access, int mask, int value);
int build_shuffle(Builder *b, int first, int second, const int *pattern);
int build_arithmetic(Builder *b, Opcode opcode, int x, int y, int z);
/* The same, exactly as it is given. The type must have that operation. */
int build_operation(Builder *b, Opcode opcode, int x, int y, int z);

/* An operation of two operands, or NONE if it has not been built. */
int find_arithmetic(const Builder *b, Opcode opcode, int x, int y);

/* Drops dead operations and orders the rest: loads as late and stores as early as they can be. */
Block block_schedule(Context *context, const Block *block);

/* Fails with WHORL_INTERNAL unless the block is well formed. */
void block_verify(Context *context, const Block *block);
void block_print(Text *text, const Block *block, int indent);
