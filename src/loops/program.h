/* A lowered formula: a tree of loops around kernels, and the tables that they read. */
#pragma once

#include "formula/term.h"
#include "kernel/block.h"

typedef enum { MEMORY_INPUT, MEMORY_OUTPUT, MEMORY_SCRATCH, MEMORY_TABLES, MEMORY_COUNT } Memory;

/* A loop moves a pointer by step on each trip. The last trip is then drawn back, to overlap the one before it. */
typedef struct {
    int64_t step, back;
} Motion;

typedef struct {
    Memory memory;
    int64_t offset;
    const Motion *motion; /* in bytes, for each enclosing loop from the outermost */
} Stream;

typedef struct {
    const Term *term;
    Block block;
    Stream streams[MAX_STREAMS];
    int stream_count;
} Kernel;

typedef enum { NODE_LOOP, NODE_KERNEL } NodeKind;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    Node *next;
    union {
        struct {
            int64_t trips;
            Node *body;
        } loop;
        const Kernel *kernel;
    };
};

typedef struct Table Table;

typedef struct {
    Node *first;
    int64_t scratch_bytes, table_bytes;
    LIST(const Table *) tables;
} Program;

/* Fills table_bytes bytes. */
void program_write_tables(const Program *program, char *tables);

void program_print(Text *text, const Program *program, bool with_kernels);

/* What one run executes. Vector operations count once, and flops count each lane and an FMA twice. */
typedef struct {
    double operations[OP_COUNT];
    double flops;
} Counts;

Counts program_counts(const Program *program);
