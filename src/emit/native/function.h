/* A program as one function of machine code, on any processor. A loop around a single kernel steps its pointers in
 * registers; every other loop counts in the frame, and the pointers are worked out from the counters. */
#pragma once

#include "emit/blas.h"
#include "emit/native/pool.h"

typedef struct {
    Text code;
    Pool pool;
    Isa isa;
    int64_t reserved_frame_bytes, frame_bytes; /* spill slots lie below the reserved part */
    uint32_t vector_registers_used;            /* one bit each, where a caller's must be saved */
} Emitter;

/* Makes the frame hold so many spill slots, and returns how far below the scratch they reach. */
int64_t emitter_need_slots(Emitter *emitter, int count, int slot_bytes);

/* Where a stream points. */
typedef struct {
    int64_t offset;
    Lines prefetches; /* as in Stream */
    bool bypasses;
    int reg;
} Pointer;

typedef enum { WHEN_UNEQUAL, WHEN_LESS, WHEN_GREATER, WHEN_ALWAYS } When;

typedef struct Function Function;

/* What a processor supplies. A word is 64 bits at that many bytes from the scratch: a counter below it, or a field of
 * the Assignment. Each of these may use the processor's temporaries. */
typedef struct {
    int bases[MEMORY_COUNT], streams[MAX_STREAMS], trip_counter; /* registers */
    void (*set)(Text *code, int reg, int64_t value);
    void (*add)(Text *code, int reg, int64_t value);
    void (*point)(Text *code, int reg, int base, int64_t offset);
    void (*load)(Text *code, int reg, int word);
    void (*store)(Text *code, int reg, int word);
    void (*add_product)(Text *code, int reg, int64_t factor, int word);

    /* These set the flags. The first takes 1 away and compares with 0. */
    void (*count_down)(Text *code, int reg);
    void (*compare)(Text *code, int reg, int64_t value);
    void (*compare_with_sum)(Text *code, int reg, int first_word, int second_word);
    /* For equality only; a phase's number is short. */
    void (*compare_counter)(Text *code, int word, int64_t value);
    void (*compare_phase)(Text *code, int word, int64_t value);
    /* Unequal if it is not aligned. NULL where stores past the caches may have any alignment. */
    void (*test_alignment)(Text *code, int reg, int bytes);

    void (*jump_back)(Text *code, When when, size_t target);
    /* Its result goes to land, which makes the end of the code the target. */
    size_t (*jump_ahead)(Text *code, When when);
    void (*land)(Text *code, size_t jump);

    /* Returns where in the code a loop around it starts: with in_loop, some constants are loaded before that. */
    size_t (*block)(Emitter *emitter, const Kernel *kernel, const Pointer *streams, bool in_loop);
    void (*call_blas)(Function *f, const Kernel *kernel);
} Processor;

struct Function {
    const Processor *processor;
    Emitter emitter;
    LIST(int64_t) trips; /* of the loops that count in the frame */
    int stream_registers_used;
    bool bypasses_caches;
};

/* All but the saving of registers and the return. */
void function_write_body(Function *f, const Program *program);

enum { MATRIX_CALL_WORDS = sizeof(MatrixCall) / sizeof(int64_t) };

/* Puts one of the words of the kernel's MatrixCall in the register. */
void function_load_argument(Function *f, const Kernel *kernel, int word, int reg);

/* The lines that a block asks for. Evenly spread over its instructions, they leave the memory no pause. */
typedef struct {
    LIST(Access) lines;
    int done;
} Prefetches;

Prefetches prefetches_of(Context *context, const Pointer *streams);

/* The next one that is due before this instruction, or NULL. */
const Access *prefetch_due(Prefetches *prefetches, int instruction, int instruction_count);
