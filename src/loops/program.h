/* A lowered formula: a tree of loops around kernels, and the tables that they read. */
#pragma once

#include "kernel/catalogue.h"

/* Each thread has scratch of its own. Only a threaded program has shared buffers. A stream in no memory is an index. */
typedef enum {
    MEMORY_INPUT,
    MEMORY_OUTPUT,
    MEMORY_SCRATCH,
    MEMORY_TABLES,
    MEMORY_SHARED,
    MEMORY_SECOND, /* the second array, or the state */
    MEMORY_NONE,
    MEMORY_COUNT
} Memory;

/* A loop moves a pointer by step on each trip. The last trip is then drawn back, to overlap the one before it. */
typedef struct {
    int64_t step, back;
} Motion;

/* So many rows of neighbouring cache lines. */
typedef struct {
    int64_t rows, spacing, per_row, line_bytes;
} Lines;

typedef struct {
    Memory memory;
    int64_t offset;
    const Motion *motion; /* in bytes, for each enclosing loop from the outermost */
    Lines prefetches;     /* a stream that has these is only there to ask for them, on each trip */
    bool is_far;          /* as the prefetch and bypass tags say */
    /* If the output is aligned, as all its steps and offsets are, stores go past the caches and it is not prefetched.
     */
    bool bypasses;
} Stream;

/* A call of the BLAS, whose streams are A, C and B. */
typedef struct {
    int64_t m, k, n;
    int64_t pitch[3]; /* between rows, or if it is column-major, columns */
    int64_t is_column_major[3];
} MatrixShape;

typedef struct {
    const Term *term; /* if that is an import or a gemm, the block is empty, and the streams are the arguments */
    Block block;
    Stream streams[MAX_STREAMS];
    int stream_count;
    const MatrixShape *matrices; /* of a gemm */
    Codelet *codelet;            /* of a catalogue, if it has one for the block */
} Kernel;

static inline double blas_products(const Kernel *kernel) {
    const MatrixShape *s = kernel->matrices;
    return s ? (double)s->m * (double)s->k * (double)s->n : 0;
}

typedef enum { NODE_LOOP, NODE_KERNEL } NodeKind;

/* How threads run a loop: each by itself, all together one trip after the other, or each some of its trips. */
typedef enum { LOOP_PRIVATE, LOOP_IN_TURN, LOOP_DEALT } Sharing;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    int phase; /* from 1, if it is the whole of a phase */
    Node *next;
    union {
        struct {
            int64_t trips;
            Node *body;
            bool overlaps; /* its last trip repeats some of the one before it */
            Sharing sharing;
        } loop;
        Kernel *kernel;
    };
};

typedef struct Table Table;

enum { MAX_LOOPS_IN_TURN = 3, MAX_SHARED_LOOPS = 7 };

/* What threads do between two barriers: a node with only loops in turn around it. Its outermost loops are dealt out. */
typedef struct {
    int in_turn, depth; /* how many loops are in turn, and how many are that or dealt */
    int around_next;    /* how many of the former also enclose the next phase */
    int64_t trips[MAX_SHARED_LOOPS];
    int64_t granule;   /* of the innermost dealt loop: trips that stay together, so that they write whole cache lines */
    int64_t units;     /* all the granules */
    bool overlaps;     /* that loop's last trip repeats some of the one before it, and stays with that */
    bool is_staggered; /* its data is far away, so the threads start at different places in their shares */
} Phase;

typedef struct {
    int64_t first, count;
} Trips;

/* What one call of a threaded program does, and where any program's second array is. It lies at the start of the
 * thread's scratch. */
typedef struct {
    char *shared, *second;
    int64_t phase;
    Trips trips[MAX_SHARED_LOOPS]; /* by depth */
} Assignment;

/* Of the scratch. Each trip of so many loops around it uses it anew. */
typedef struct {
    int64_t offset, bytes;
    int depth;
} Buffer;

typedef struct {
    Node *first;
    int64_t scratch_bytes, shared_bytes, table_bytes;
    int64_t second_bytes; /* of the second array or the state; 0 if there is neither */
    bool has_state, calls_blas;
    LIST(const Table *) tables;
    LIST(Buffer) buffers; /* for a GPU, which places them itself; so no two overlap */
    int threads;          /* 0 unless it is threaded */

    bool may_run_serially; /* where that turns out to be faster */
    LIST(Phase) phases;
} Program;

static inline int64_t program_buffer_bytes(const Program *program) {
    return program->shared_bytes + (program->threads ? program->threads : 1) * program->scratch_bytes;
}

/* The trips of a dealt loop, or of the innermost its granules. */
int64_t phase_units_of_loop(const Phase *phase, int depth);

/* Assigns the most units from first on that one call can do, and returns the first of the rest. */
int64_t phase_assign(const Phase *phase, int64_t first, int64_t end, Assignment *assignment);

/* How often the threads meet in one run, and the share of the time between for which they are busy. */
double program_barriers(const Program *program);
double program_balance(const Program *program);

/* Fills table_bytes bytes. */
void program_write_tables(const Program *program, char *tables);

void program_print(Text *text, const Program *program, bool with_kernels);

/* What one run executes. Vector operations count once, the others count each lane, and flops an FMA twice. */
typedef struct {
    double operations[OP_COUNT];
    double flops, additions, multiplications, fused_multiply_adds;
} Counts;

Counts program_counts(const Program *program);
