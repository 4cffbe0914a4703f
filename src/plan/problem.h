/* A caller's problem, checked and reduced to what decides its plan. */
#pragma once

#include "plan/pipeline.h"

typedef struct {
    int64_t size, in_stride, out_stride;
} Dimension;

/* It has no padding bytes, so that it can be hashed and compared as memory. */
typedef struct {
    int32_t kind, type, effort, isa, in_place;
    int32_t rank, batch_rank, has_formula, timing_offset, unused;
    double scale, time_limit;
    Dimension dimensions[]; /* the transform's, then the batch's; then the formula's text */
} Problem;

/* *bytes gets its whole size. */
const Problem *problem_read(Context *context, const whorl_problem *given, size_t given_bytes, size_t *bytes);

/* Its formula is NULL for an empty batch. */
Request problem_request(Terms *t, const Problem *problem);
