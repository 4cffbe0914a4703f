/* The tool's options: one table says how each is read, and which commands take it. */
#pragma once

#include "base/context.h"

typedef enum {
    FOR_RUN = 1 << 0,
    FOR_EXPLAIN = 1 << 1,
    FOR_VERIFY = 1 << 2,
    FOR_BENCH = 1 << 3,
    FOR_MODEL = 1 << 4,
    FOR_MACHINE = 1 << 5,
    FOR_SEARCH = 1 << 6,
    FOR_GEN = 1 << 7,
    FOR_CODELET = 1 << 8,
    FOR_LIBRARY = 1 << 9,
    FOR_SPACE = 1 << 10, /* a search's --space file may set it */
    FOR_MPI = 1 << 11,   /* whorl-mpi's commands have it beside their own */
    FOR_RANKS = FOR_EXPLAIN | FOR_MODEL | FOR_GEN | FOR_SEARCH,
    FOR_PLANS = FOR_RUN | FOR_EXPLAIN | FOR_VERIFY | FOR_BENCH | FOR_MODEL | FOR_GEN,
    FOR_FORMULAS = FOR_PLANS | FOR_SEARCH | FOR_CODELET,
    FOR_C = FOR_GEN | FOR_CODELET | FOR_LIBRARY | FOR_SEARCH,
} Use;

enum { SHIFT_IN = 1, SHIFT_OUT = 2, MAX_OPTIONS = 80 };

typedef enum { STRATEGY_DYNAMIC, STRATEGY_EXHAUSTIVE, STRATEGY_RANDOM } Strategy;

/* --device names one of the first three, and --target any. */
typedef enum { PLATFORM_PROCESSOR, PLATFORM_CUDA, PLATFORM_OPENCL, PLATFORM_DMA } Platform;

typedef LIST(int64_t) IntegerList;
typedef LIST(const char *) WordList;

/* Each choice is an int, in the order of its enumeration. */
typedef struct {
    const char *formula_file, *machine_file, *wisdom_file, *stage, *equals, *order_file, *raw_type;
    WordList data_files;
    const char *second_file;
    IntegerList axes, lengths, kept, transposition, raw_shape;
    int64_t memory_bytes; /* 0 for no limit */
    whorl_norm norm;
    int shifts, threads;
    double scale;
    whorl_type type;
    whorl_effort effort;
    double time_limit;
    bool is_q15; /* then the type is f64, for all that the library's own code is asked */
    bool in_place, wants_help, wants_version;

    const char *name, *output, *compiler, *runner;
    int target, schedule, temporaries, twiddles, reversed_radix, rotation;
    IntegerList strides, distances;
    WordList kinds;
    int64_t code_bytes;
    bool is_split, avoids_fma, makes_codelet, loops, makes_library, tunes;

    const char *space_file, *report_file, *saved_file;
    WordList top, bottom, factors, radices, candidates;
    Strategy strategy;
    int seed;
    bool only_lists, wants_json;

    const char *from, *to;
    int ranks, exchange, algorithm, chunks, node_ranks;
    bool has_mpi;

    Platform device, platform; /* beyond a processor, the target is that of the kernels */
    int cores, spread, transfers;
    int64_t shared_bytes;

    bool is_given[MAX_OPTIONS];
    char *const *operands; /* those after the formula */
} Options;

static inline bool is_for_a_gpu(const Options *o) {
    return o->device || o->platform == PLATFORM_CUDA || o->platform == PLATFORM_OPENCL;
}

/* Leaves optind at the first operand. */
void read_options(Context *context, int count, char **words, Options *options);
void check_options_apply(Context *context, const Options *options, Use use, const char *command);
bool is_option_given(const Options *options, const char *name);
/* Fails on the first of these that is given, with its name and then the reason. */
void refuse_options(Context *context, const Options *options, const char *const *names, int count, const char *reason);

/* False unless it is one that a --space file may set. */
bool set_option_for_space(Context *context, Options *options, const char *name, const char *value);

/* The index of a word among choices that end with NULL. */
int choose(Context *context, const char *option, const char *value, const char *const *choices);
int64_t count_in(Context *context, const char *option, const char *value);
