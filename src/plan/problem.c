#include "plan/problem.h"

#include "base/clock.h"
#include "base/integers.h"
#include "formula/syntax.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double default_time_limits[] = {[WHORL_ESTIMATE] = 0, [WHORL_MEASURE] = 0.04, [WHORL_PATIENT] = 2};

static void check_version(Context *context, const whorl_problem *given, size_t bytes) {
    if (!given) context_fail(context, WHORL_INVALID, "the problem is NULL");
    if (bytes < sizeof *given)
        context_fail(context, WHORL_INVALID, "problem_size is %zu, less than any version's", bytes);
    for (size_t i = sizeof *given; i < bytes; i++)
        if (((const char *)given)[i])
            context_fail(context, WHORL_INVALID, "the problem sets a field that Whorl %s does not have", WHORL_VERSION);
}

static void check_choices(Context *context, const whorl_problem *given) {
    if ((unsigned)given->kind > WHORL_IDFT)
        context_fail(context, WHORL_INVALID, "kind is %d, not a whorl_kind", (int)given->kind);
    if ((unsigned)given->type > WHORL_F32)
        context_fail(context, WHORL_INVALID, "type is %d, not a whorl_type", (int)given->type);
    if ((unsigned)given->effort > WHORL_PATIENT)
        context_fail(context, WHORL_INVALID, "effort is %d, not a whorl_effort", (int)given->effort);
    if (!isfinite(given->scale)) context_fail(context, WHORL_INVALID, "scale must be finite");
    if (!(given->time_limit >= 0)) context_fail(context, WHORL_INVALID, "time_limit must not be negative");
    if (given->timing_offset < 0 || given->timing_offset >= MAX_VECTOR_BYTES ||
        given->timing_offset % (given->type == WHORL_F32 ? 4 : 8))
        context_fail(context, WHORL_INVALID, "timing_offset must be a multiple of the real type's size, from 0 to 63");
    if (given->formula && (given->rank > 1 || given->n[0] || given->kind))
        context_fail(context, WHORL_INVALID, "a formula stands in for kind and n, which must then be left out");
}

static int rank_of(Context *context, const char *name, int stated, const int64_t *sizes, int64_t least) {
    if (stated < 0 || stated > WHORL_MAX_RANK)
        context_fail(context, WHORL_INVALID, "the rank of %s is %d; it must be from 0 to %d", name, stated,
                     WHORL_MAX_RANK);
    int rank = stated;
    for (int i = 0; !stated && i < WHORL_MAX_RANK; i++)
        if (sizes[i]) rank = i + 1;
    for (int i = 0; i < rank; i++)
        if (sizes[i] < (stated ? least : 1))
            context_fail(context, WHORL_INVALID, "%s[%d] is %lld; a size must be positive", name, i,
                         (long long)sizes[i]);
    return rank;
}

const Problem *problem_read(Context *context, const whorl_problem *given, size_t given_bytes, size_t *bytes) {
    check_version(context, given, given_bytes);
    check_choices(context, given);
    int rank = given->formula ? 1 : rank_of(context, "n", given->rank, given->n, 1);
    int batch_rank = rank_of(context, "batch", given->batch_rank, given->batch, 0);
    if (rank == 0) context_fail(context, WHORL_INVALID, "n[0] is 0; a size must be positive");
    size_t text_bytes = given->formula ? strnlen(given->formula, MAX_FORMULA_BYTES + 1) : 0;
    *bytes = sizeof(Problem) + (size_t)(rank + batch_rank) * sizeof(Dimension) + text_bytes + 1;

    Problem *problem = arena_allocate(context, 1, *bytes);
    double time_limit = given->time_limit > 0 && given->effort != WHORL_ESTIMATE ? given->time_limit
                                                                                 : default_time_limits[given->effort];
    *problem = (Problem){given->kind,
                         given->type,
                         given->effort,
                         machine_current(context).isa,
                         given->in_place,
                         rank,
                         batch_rank,
                         given->formula != NULL,
                         given->effort == WHORL_ESTIMATE ? 0 : given->timing_offset,
                         0,
                         given->scale != 0 ? given->scale : 1,
                         time_limit};
    Dimension *next = problem->dimensions;
    for (int i = 0; i < rank; i++) *next++ = (Dimension){given->n[i], given->in_stride[i], given->out_stride[i]};
    for (int i = 0; i < batch_rank; i++)
        *next++ = (Dimension){given->batch[i], given->in_distance[i], given->out_distance[i]};
    if (given->formula) memcpy(next, given->formula, text_bytes);
    return problem;
}

/* One array's axes: the batch's, then the transform's. */
static Axis *axes_of(Context *context, const Problem *problem, bool output, int64_t formula_length) {
    int count = problem->rank + problem->batch_rank;
    Axis *axes = NEW(context, Axis, count);
    bool has_strides = false;
    for (int i = 0; i < count; i++) {
        const Dimension *d = &problem->dimensions[(i + problem->rank) % count];
        axes[i] = (Axis){i == count - 1 && problem->has_formula ? formula_length : d->size,
                         output ? d->out_stride : d->in_stride};
        has_strides |= axes[i].stride != 0;
    }
    int64_t packed = 1, span = 0;
    for (int i = count - 1; i >= 0; i--) {
        if (!has_strides) axes[i].stride = packed;
        if (axes[i].size <= 1) axes[i].stride = 0;
        packed = checked_product(context, packed, max64(axes[i].size, 1));
        span = checked_sum(context, span, llabs(checked_product(context, axes[i].stride, axes[i].size - 1)));
        if (output && axes[i].size > 1 && axes[i].stride == 0)
            context_fail(context, WHORL_INVALID,
                         "an output stride or distance is 0, so the outputs overlap each other");
    }
    return axes;
}

static const Term *transform_of(Terms *t, const Problem *problem) {
    if (problem->has_formula)
        return formula_parse(t, (const char *)&problem->dimensions[problem->rank + problem->batch_rank], 0);
    const Term *transform = identity(t, 1);
    for (int i = 0; i < problem->rank; i++)
        transform =
            kron(t, transform, ATOM(t, problem->kind == WHORL_DFT ? TERM_DFT : TERM_IDFT, problem->dimensions[i].size));
    return transform;
}

/* Moves a batch axis behind all others. */
static void make_innermost(Axis *axes, int count, int which) {
    Axis moved = axes[which];
    memmove(axes + which, axes + which + 1, (size_t)(count - which - 1) * sizeof *axes);
    axes[count - 1] = moved;
}

Request problem_request(Terms *t, const Problem *problem) {
    Request request = {
        .target = {machine_capped((Isa)problem->isa), problem->type == WHORL_F32 ? sizeof(float) : sizeof(double)},
        .effort = (whorl_effort)problem->effort,
        .timing_offset = problem->timing_offset,
        .deadline = seconds_now() + problem->time_limit};
    const Term *formula = transform_of(t, problem);
    int count = problem->rank + problem->batch_rank;
    Axis *in = axes_of(t->context, problem, false, formula->columns),
         *out = axes_of(t->context, problem, true, formula->rows);
    request.arrays = (Arrays){{in, count}, {out, count}, problem->in_place};
    int64_t outer = 1;
    for (int i = problem->batch_rank - 1; i >= 0; i--) {
        if (in[i].size == 0) return request;
        /* Transforms that lie side by side in memory can lie side by side in the lanes. */
        if (in[i].stride != 1 || out[i].stride != 1) {
            outer *= in[i].size;
            continue;
        }
        formula = kron(t, formula, identity(t, in[i].size));
        make_innermost(in, count, i);
        make_innermost(out, count, i);
    }
    formula = kron(t, identity(t, outer), formula);
    if (problem->scale != 1)
        formula = PRODUCT(t, scaling(t, number_decimal(problem->scale, 0), formula->rows), formula);
    request.formula = formula;
    return request;
}
