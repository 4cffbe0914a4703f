/* Kernels that were compiled ahead of time, for a library that may not generate code. A codelet does the operations of
 * every block with its key. Where the data lies is no part of that: each access has an offset of its own. */
#pragma once

#include "formula/term.h"
#include "kernel/block.h"
#include "machine/machine.h"

/* at has the address of each stream. The words are what each stream moves by on a trip, in bytes, and then the offsets
 * of the block's accesses to the data, in order and in reals. */
typedef void Codelet(const uintptr_t *at, const int64_t *words, int64_t trips);

typedef struct {
    uint64_t key;
    Codelet *codelet;
} KeyedCodelet;

/* A transform that has codelets, and the body of their kernel. */
typedef struct {
    int real_bytes, vec; /* as in the search's setting */
    TermKind kind;
    int64_t length;
    const char *body;
} KnownKernel;

/* While a catalogue is made: told of each block that is looked up. gain is the operations that a codelet for it saves
 * in one run. */
typedef struct Witness Witness;
struct Witness {
    void (*saw)(Witness *self, const Term *body, const Block *block, uint64_t key, double gain);
};

struct Catalogue {
    const KeyedCodelet *codelets; /* by key */
    int codelet_count;
    const KnownKernel *kernels;
    int kernel_count;
    Witness *witness; /* or NULL */
    unsigned kinds;   /* one bit for each whorl_kind that it was made for */
    bool has_type[2];
};

/* What a kernel that has no codelet costs in the interpreter, against one that has. */
enum { INTERPRETER_SLOWDOWN = 40 };

static inline bool accesses_data(const Op *op) { return is_access(op) && op->access.stream < STREAM_TABLE; }

uint64_t block_key(const Block *block);
/* NULL if there is none. */
const KeyedCodelet *catalogue_find(const Catalogue *catalogue, uint64_t key);
int compare_keys(const void *left, const void *right);
