/* A caller's problem, checked, with its defaults filled in. It is also the key of the plan cache, so it has no padding
 * bytes and no pointers. */
#pragma once

#include "base/context.h"
#include "formula/term.h"

/* A batch axis is one of kind WHORL_COPY. */
typedef struct {
    int64_t n, in_n, out_n;
    int64_t in_stride, out_stride; /* as the caller gave them */
    int32_t kind;
    bool shift_in, shift_out, has_conjugate_spectrum, unused;
} Dimension;

typedef struct {
    int32_t type, norm, input, effort, isa, wisdom;
    int16_t rank, batch_rank, threads;
    bool has_formula, in_place, destroy_input, unordered, exact_strides, exact_threads, unused[4];
    int64_t in_split, out_split, memory_limit;
    double scale, time_limit;
    Dimension dimensions[]; /* the batch's, then the transform's; then the formula's text, and its data */
} Problem;

static inline bool is_complex_kind(int kind) { return kind == WHORL_DFT || kind == WHORL_IDFT; }
static inline bool is_halving_kind(int kind) { return kind == WHORL_RDFT || kind == WHORL_IRDFT; }
static inline bool is_real_to_real_kind(int kind) {
    return !is_complex_kind(kind) && !is_halving_kind(kind) && kind != WHORL_COPY;
}

/* For a structure of the caller's, which may be a later version's. */
void check_version(Context *context, const char *what, const void *given, size_t bytes, size_t known_bytes);
void check_enumerator(Context *context, const char *name, unsigned value, unsigned last);

/* Whether the Problem holds all that decides the plan. Much data would take long to compare. */
bool is_cacheable(const whorl_problem *given);

/* *bytes gets its whole size. */
const Problem *problem_read(Context *context, const whorl_problem *given, size_t given_bytes, size_t *bytes);

/* Its data, checked and as doubles. */
DataList problem_data(Context *context, const whorl_problem *given);

static inline int problem_axes(const Problem *problem) { return problem->batch_rank + problem->rank; }
static inline const char *problem_formula(const Problem *problem) {
    return (const char *)&problem->dimensions[problem_axes(problem)];
}
