/* What rules, the cost model and the emitters may assume of a machine. Only detected facts, never timings. */
#pragma once

#include "base/context.h"

/* The machine instruction sets are in the order of their widths. */
typedef enum { ISA_INTERPRETER, ISA_NEON, ISA_AVX2, ISA_AVX512, ISA_COUNT } Isa;

enum { MAX_VECTOR_BYTES = 64, MIN_VECTOR_BYTES = 16, CACHE_LEVELS = 3 };

typedef struct {
    int64_t bytes;
    int ways;
} Cache;

typedef struct Catalogue Catalogue;

typedef struct {
    Isa isa;
    const Catalogue *catalogue; /* the codelets that the interpreter calls; NULL where code is made for each plan */
    const char *c_target;       /* for C that no emitter here matches, its target's name; otherwise NULL */
    int vector_bytes, registers;
    bool has_lane_masks;          /* a load or store of any number of lanes costs no more than a whole one */
    bool has_quick_masked_stores; /* at least quicker than storing lane by lane */
    int vector_pipes;             /* full-width operations that start in one cycle */
    int line_bytes;
    Cache cache[CACHE_LEVELS];
    int64_t local_store_bytes; /* each core's, where transfers fill one in place of the caches; otherwise 0 */
    int packet_bytes;          /* the shortest run of memory that moves at nearly full speed */
    int block_threads;         /* of a GPU, whose local store so many threads can share; otherwise 0 */
    int cores;                 /* 0 for as many as the system allows */
    int last_cache_cores;      /* the most that share one; 0 for all */
    char name[49];
} Machine;

/* This machine, using no more than the given instruction set. */
Machine machine_capped(Isa cap);

/* This machine, capped by WHORL_ISA. */
Machine machine_current(Context *context);

/* This machine's caches with any instruction set, for code that is only inspected. */
Machine machine_pretending(Isa isa);

typedef struct {
    const char *name;
    int vector_bytes, registers;
    bool has_lane_masks;
} InstructionSet;

InstructionSet instruction_set(Isa isa);
const char *isa_name(Isa isa);

static inline const char *code_name(const Machine *machine) {
    return machine->c_target ? machine->c_target : isa_name(machine->isa);
}

/* Whether a processor that has one instruction set has the other too. */
static inline bool isa_includes(Isa isa, Isa other) {
    return other == isa || other == ISA_INTERPRETER || (isa == ISA_AVX512 && other == ISA_AVX2);
}

/* An emitter whose code for that instruction set runs here: its own, or else the interpreter. */
Isa isa_to_run(Isa isa);

int machine_cores(const Machine *machine);

static inline bool is_gpu(const Machine *machine) { return machine->block_threads > 0; }

/* What panels are cut for. */
static inline int64_t fast_memory_bytes(const Machine *machine) {
    return machine->local_store_bytes ? machine->local_store_bytes : machine->cache[1].bytes;
}

/* A machine at one precision. */
typedef struct {
    Machine machine;
    int real_bytes;
} Target;

static inline int element_bytes(const Target *target) { return 2 * target->real_bytes; }
static inline int vector_elements(const Target *target) { return target->machine.vector_bytes / element_bytes(target); }

/* How many of that many neighbouring cores share one last cache. */
static inline int sharing_last_cache(const Machine *machine, int cores) {
    return machine->last_cache_cores && machine->last_cache_cores < cores ? machine->last_cache_cores : cores;
}
