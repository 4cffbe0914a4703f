#include "plan/axis.h"

#include "base/integers.h"
#include "base/reals.h"
#include "formula/definition.h"
#include "formula/filters.h"
#include "formula/operands.h"
#include "formula/syntax.h"
#include "plan/wrapping.h"
#include "rules/stream/stream.h"

#include <math.h>

_Static_assert((int)WHORL_RDFT == TERM_RDFT && (int)WHORL_DCT1 == TERM_DCT1 && (int)WHORL_SWHT == TERM_SWHT,
               "the kinds are in one order");

Target problem_target(const Problem *problem) {
    return (Target){machine_capped((Isa)problem->isa), real_bytes_of(problem->type)};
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

static const Term *transform_of(Terms *t, const Problem *problem, const Target *target, int axis) {
    const Dimension *d = &problem->dimensions[axis];
    if (problem->has_formula && axis == problem->batch_rank) {
        const Term *formula = with_its_data(t, formula_parse(t, problem_formula(problem)));
        return problem->input == WHORL_COMPLEX && takes_each_part(formula) ? on_both_parts(t, formula) : formula;
    }
    if (d->kind == WHORL_COPY) return identity(t, max64(d->n, 1));
    const Term *transform = ATOM(t, (TermKind)d->kind, d->n), *order = axis_order(t, problem, target, axis);
    if (order->kind == TERM_IDENTITY)
        return problem->norm == WHORL_ORTHO ? orthogonalised(t, target, transform) : transform;
    if (d->kind == WHORL_DFT) return PRODUCT(t, order, transform);
    return PRODUCT(t, transform, stride_permutation(t, d->n, d->n / order->param[1]));
}

const Term *axis_formula(Terms *t, const Problem *problem, const Target *target, int axis) {
    const Dimension *d = &problem->dimensions[axis];
    const Term *transform = transform_of(t, problem, target, axis);
    int64_t rows = transform->rows, columns = transform->columns;
    if (d->has_conjugate_spectrum) transform = with_conjugate_spectrum(t, target, transform);
    transform = shifted(t, target, transform, d->shift_in, d->shift_out);
    transform = padded(t, target, transform, d->in_n ? min64(d->in_n, columns) : columns);
    return cut(t, target, transform, d->out_n ? min64(d->out_n, rows) : rows);
}
