/* Whorl: a compiler for fast transforms. docs/c-interface.md is the manual.
 *
 *     whorl_plan *plan;
 *     whorl_error error;
 *     if (whorl_plan_create(&plan, &(whorl_problem){.n = {1024}}, &error)) puts(error.message);
 *     whorl_execute(plan, in, out);
 *     whorl_plan_destroy(plan);
 *
 * Every function may be called from any thread. None prints, exits or aborts. */
#ifndef WHORL_H
#define WHORL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define WHORL_API __attribute__((visibility("default")))
#else
#define WHORL_API
#endif

#define WHORL_VERSION "0.1.0"
#define WHORL_MAX_RANK 32

typedef enum whorl_status {
    WHORL_OK = 0,
    WHORL_INVALID = 1,   /* the problem, the formula or an argument is wrong */
    WHORL_TOO_LARGE = 2, /* past one of the limits in docs/c-interface.md */
    WHORL_NO_MEMORY = 3,
    WHORL_INTERNAL = 4, /* a fault in Whorl; please report it */
} whorl_status;

typedef struct whorl_error {
    whorl_status status;
    int line, column; /* where in a formula's text, from 1; 0 for other errors */
    char message[244];
} whorl_error;

typedef enum whorl_kind {
    WHORL_DFT = 0,  /* y[k] = sum of x[j] exp(-2 pi i jk/n) */
    WHORL_IDFT = 1, /* the same with +2 pi i, unscaled */
} whorl_kind;

typedef enum whorl_type { WHORL_F64 = 0, WHORL_F32 = 1 } whorl_type;

typedef enum whorl_effort {
    WHORL_ESTIMATE = 0, /* the cost model's choice: nothing is timed, and every run gives the same bits */
    WHORL_MEASURE = 1,  /* times the model's best candidates on private arrays */
    WHORL_PATIENT = 2,  /* times many more */
} whorl_effort;

/* Zero is the default for every field, so a designated initialiser names only what it needs.
 * Strides and distances count elements. Where all of one array's are zero, it is row-major with the batch outermost.
 * Later versions add fields at the end. */
typedef struct whorl_problem {
    whorl_kind kind;
    whorl_type type;
    int rank;       /* 0: as many as n has entries before its first zero */
    int batch_rank; /* 0: likewise for batch. Set it to allow an empty batch */
    int64_t n[WHORL_MAX_RANK], in_stride[WHORL_MAX_RANK], out_stride[WHORL_MAX_RANK];
    int64_t batch[WHORL_MAX_RANK], in_distance[WHORL_MAX_RANK], out_distance[WHORL_MAX_RANK];
    const char *formula; /* applied instead of kind and n: one axis, whose lengths are the formula's */
    double scale;        /* multiplies the result; 0 means 1 */
    bool in_place;       /* the plan runs with in == out */
    whorl_effort effort;
    int timing_offset; /* timing uses arrays this many bytes past a multiple of 64; the plan still runs on any */

    double time_limit; /* seconds that timing may take; 0 means 0.04 for MEASURE and 2 for PATIENT */
} whorl_problem;

typedef struct whorl_plan whorl_plan;

/* For bindings: problem_size is the caller's sizeof(whorl_problem), which lets the structure grow. */
WHORL_API whorl_status whorl_plan_create_sized(whorl_plan **plan, const whorl_problem *problem, size_t problem_size,
                                               whorl_error *error);

/* On failure *plan is NULL and *error, if error is not NULL, names the cause. */
static inline whorl_status whorl_plan_create(whorl_plan **plan, const whorl_problem *problem, whorl_error *error) {
    return whorl_plan_create_sized(plan, problem, sizeof *problem, error);
}

/* NULL is allowed. */
WHORL_API void whorl_plan_destroy(whorl_plan *plan);

/* The arrays need only the alignment of their real type. They are the same array if the plan is in place, and
 * disjoint otherwise. The only failure is WHORL_INVALID, for a NULL argument or the wrong one of those two cases. */
WHORL_API whorl_status whorl_execute(const whorl_plan *plan, const void *in, void *out);

/* The same without allocating or locking. workspace has whorl_workspace_bytes(plan) bytes, at any alignment. */
WHORL_API whorl_status whorl_execute_with(const whorl_plan *plan, const void *in, void *out, void *workspace);
WHORL_API size_t whorl_workspace_bytes(const whorl_plan *plan);

/* The fully rewritten formula, batch included. It lives as long as the plan. */
WHORL_API const char *whorl_plan_formula(const whorl_plan *plan);

/* Frees the plans that only the cache still holds. */
WHORL_API void whorl_cache_clear(void);

WHORL_API const char *whorl_status_text(whorl_status status);
WHORL_API const char *whorl_version(void);

#ifdef __cplusplus
}
#endif
#endif
