#include "plan/axis.h"

#include "base/integers.h"
#include "formula/definition.h"
#include "formula/syntax.h"
#include "rules/stream/stream.h"

#include <math.h>

_Static_assert((int)WHORL_RDFT == TERM_RDFT && (int)WHORL_DCT1 == TERM_DCT1 && (int)WHORL_IMDCT == TERM_IMDCT,
               "the kinds are in one order");

Target problem_target(const Problem *problem) {
    return (Target){machine_capped((Isa)problem->isa), problem->type == WHORL_F32 ? sizeof(float) : sizeof(double)};
}

long double axis_scale(const Problem *problem, int axis) {
    const Dimension *d = &problem->dimensions[axis];
    if (d->kind == WHORL_COPY || problem->norm == WHORL_UNSCALED) return 1;
    long double length = (long double)logical_length((TermKind)d->kind, d->n);
    return 1 / (problem->norm == WHORL_ORTHO ? sqrtl(length) : length);
}

/* A long spectrum may save a trip over memory if it stays in the rows that Cooley-Tukey leaves it in. */
const Term *axis_order(Terms *t, const Problem *problem, const Target *target, int axis) {
    const Dimension *d = &problem->dimensions[axis];
    int64_t rows = problem->unordered && is_complex_kind(d->kind) ? rows_for_one_trip(d->n, target) : 1;
    return stride_permutation(t, d->n, rows);
}

static const Term *ends_scaled(Terms *t, int64_t n, bool first, bool last, long double factor) {
    const Term *end = scaling(t, number_decimal(factor, 0), 1), *parts[3];
    int count = 0;
    if (first) parts[count++] = end;
    if (n > first + last) parts[count++] = identity(t, n - first - last);
    if (last) parts[count++] = end;
    return direct_sum(t, parts, count);
}

/* The ends that count half in a cosine or sine transform. */
static const Term *orthogonalised(Terms *t, const Term *transform) {
    TermKind kind = transform->kind;
    const Term *before = ends_scaled(t, transform->columns, kind == TERM_DCT1 || kind == TERM_DCT3,
                                     kind == TERM_DCT1 || kind == TERM_DST3, sqrtl(2));
    const Term *after = ends_scaled(t, transform->rows, kind == TERM_DCT1 || kind == TERM_DCT2,
                                    kind == TERM_DCT1 || kind == TERM_DST2, sqrtl(0.5L));
    return PRODUCT(t, after, transform, before);
}

static const Term *transform_of(Terms *t, const Problem *problem, const Target *target, int axis) {
    const Dimension *d = &problem->dimensions[axis];
    if (problem->has_formula && axis == problem->batch_rank) return formula_parse(t, problem_formula(problem));
    if (d->kind == WHORL_COPY) return identity(t, max64(d->n, 1));
    const Term *transform = ATOM(t, (TermKind)d->kind, d->n), *order = axis_order(t, problem, target, axis);
    if (order->kind == TERM_IDENTITY) return problem->norm == WHORL_ORTHO ? orthogonalised(t, transform) : transform;
    if (d->kind == WHORL_DFT) return PRODUCT(t, order, transform);
    return PRODUCT(t, transform, stride_permutation(t, d->n, d->n / order->param[1]));
}

static const Term *shift(Terms *t, int64_t n, bool wanted, int direction) {
    /* This form needs no map. */
    if (wanted && n > 1 && is_power_of_two(n)) return kron(t, reversal(t, 2), identity(t, n / 2));
    return wanted ? ATOM(t, TERM_ROTATION, n, direction * (n / 2)) : identity(t, n);
}

const Term *axis_formula(Terms *t, const Problem *problem, const Target *target, int axis) {
    const Dimension *d = &problem->dimensions[axis];
    const Term *transform = transform_of(t, problem, target, axis);
    int64_t rows = transform->rows, columns = transform->columns;
    return PRODUCT(t, window(t, d->out_n ? min64(d->out_n, rows) : rows, rows, 0), shift(t, rows, d->shift_out, -1),
                   transform, shift(t, columns, d->shift_in, 1),
                   window(t, columns, d->in_n ? min64(d->in_n, columns) : columns, 0));
}
