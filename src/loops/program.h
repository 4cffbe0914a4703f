/* A lowered formula: a tree of loops around kernels, and the tables that they read. */
#pragma once

#include "formula/term.h"
#include "kernel/block.h"

/* Each thread has scratch of its own. Only a threaded program has shared buffers. */
typedef enum { MEMORY_INPUT, MEMORY_OUTPUT, MEMORY_SCRATCH, MEMORY_TABLES, MEMORY_SHARED, MEMORY_COUNT } Memory;

/* A loop moves a pointer by step on each trip. The last trip is then drawn back, to overlap the one before it. */
typedef struct {
    int64_t step, back;
} Motion;

typedef struct {
    Memory memory;
    int64_t offset;
    const Motion *motion; /* in bytes, for each enclosing loop from the outermost */
    int64_t ahead;        /* each access prefetches this many bytes further on; 0 for none */
    bool bypasses; /* if the pointer is aligned, as all its steps and offsets are, stores go past the caches instead */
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
            bool overlaps; /* its last trip repeats some of the one before it */
            bool is_dealt; /* a thread runs only the trips of its assignment */
        } loop;
        const Kernel *kernel;
    };
};

typedef struct Table Table;

/* A threaded program's outermost nodes run one after the other, and each has at most one loop that is dealt out. */
typedef struct {
    int64_t trips;   /* of that loop; 1 if there is none */
    int64_t granule; /* trips that stay together, so that no two threads write one cache line */
    bool overlaps;   /* the last trip repeats some of the one before it, and stays with that */
} Phase;

/* What one thread does in one phase. It lies at the start of the thread's scratch. */
typedef struct {
    char *shared;
    int64_t phase, first, end;
} Assignment;

typedef struct {
    Node *first;
    int64_t scratch_bytes, shared_bytes, table_bytes;
    LIST(const Table *) tables;
    int threads; /* 0 unless it is threaded */
    LIST(Phase) phases;
} Program;

/* The first trip of one of several threads; that of the thread after the last is the end. */
int64_t phase_start(const Phase *phase, int thread, int threads);

/* Fills table_bytes bytes. */
void program_write_tables(const Program *program, char *tables);

void program_print(Text *text, const Program *program, bool with_kernels);

/* What one run executes. Vector operations count once, and flops count each lane and an FMA twice. */
typedef struct {
    double operations[OP_COUNT];
    double flops;
} Counts;

Counts program_counts(const Program *program);
