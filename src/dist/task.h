/* A caller's distributed problem, checked: its formula, and how its two arrays lie. */
#pragma once

#include "dist/operations.h"
#include "plan/problem.h"
#include "plan/steps.h"

/* One of the caller's arrays, on this rank. */
typedef struct {
    Placement placement;
    const Spread *axes; /* its digits, and those of size 1 */
    int axis_count;
    const int64_t *strides; /* for those, in elements; NULL while it is free */
    bool is_real, is_free;
} End;

typedef struct {
    Terms *terms;
    const Problem *problem;
    Target target;
    whorl_dist_options options;
    int64_t rank, ranks;
    Steps steps; /* the axes, if they commute; or else one, with the whole formula */
    long double scale;
    End ends[2];
    int threads;     /* that every rank has */
    bool is_printed; /* as C */
} Task;

/* options may be NULL. Bricks count as whole on no axis until task_settle_bricks. */
Task task_read(Terms *t, const whorl_problem *problem, size_t problem_bytes, const whorl_dist_options *options,
               size_t options_bytes, int64_t rank, int64_t ranks);

/* From the least and the most values of each axis that any rank's brick has, if it is not empty. */
void task_settle_bricks(Task *task, int side, const int64_t *least, const int64_t *most);

/* A free end, as a course has it. */
End end_of(Context *context, Placement placement, bool is_real, int64_t rank);
whorl_share share_of(Context *context, const End *end, int64_t rank);

/* The axes one after the other, in that order. With NULL it is last to first, which only names the problem. */
const Term *task_formula(const Task *task, const int *order);

/* The whole problem under its dist tag, with the ends' distributions. */
const Term *task_term(const Task *task);
