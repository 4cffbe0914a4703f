#include "cli/array_problem.h"

#include "base/integers.h"
#include "formula/atoms.h"
#include "formula/shapes.h"
#include "formula/syntax.h"
#include "plan/problem.h"

#include <string.h>

Kinds kinds_named(Context *context, const char *text) {
    static const char spaces[] = " \t\r\n";
    Kinds kinds = {0};
    for (const char *next = text; kinds.count < WHORL_MAX_RANK; next++) {
        next += strspn(next, spaces);
        size_t length = strcspn(next, ", \t\r\n");
        whorl_kind kind = 0;
        for (; kind <= WHORL_COPY; kind++) {
            const char *name = kind == WHORL_COPY ? "COPY" : spelling_of((TermKind)kind)->name;
            if (strlen(name) == length && memcmp(name, next, length) == 0) break;
        }
        next += length + strspn(next + length, spaces);
        if (kind > WHORL_COPY || (*next && *next != ',')) return (Kinds){0};
        kinds.kind[kinds.count++] = kind;
        if (!*next) return kinds;
    }
    context_fail(context, WHORL_TOO_LARGE, "more than %d kinds are named", WHORL_MAX_RANK);
}

static _Noreturn void fail_complex(Context *context) {
    context_fail(context, WHORL_INVALID, "the transform takes real values, but the array is complex");
}

/* How many axes are transformed. */
static int count_axes(Invocation *call, Kinds kinds, const Array *in) {
    const Options *o = &call->options;
    const int counts[] = {kinds.count > 1 ? kinds.count : 0, o->axes.count, o->lengths.count, o->kept.count};
    int count = 0;
    for (int i = 0; i < LENGTH(counts); i++) {
        if (count && counts[i] && counts[i] != count)
            context_fail(call->context, WHORL_INVALID, "the kinds, --axes, --n and --keep must list equally many axes");
        count = counts[i] ? counts[i] : count;
    }
    if (count > in->rank || in->rank > WHORL_MAX_RANK)
        context_fail(call->context, WHORL_INVALID, "the array has %d axes; it needs from %d to %d", in->rank, count,
                     WHORL_MAX_RANK);
    return count ? count : 1;
}

static int take_axis(Context *context, const char *option, int64_t given, const Array *array, bool *taken) {
    int64_t axis = given < 0 ? given + array->rank : given;
    if (axis < 0 || axis >= array->rank || taken[axis])
        context_fail(context, WHORL_INVALID, "--%s has %lld, which is repeated or not one of the array's %d axes",
                     option, (long long)given, array->rank);
    taken[axis] = true;
    return (int)axis;
}

static void transpose_output(Context *context, IntegerList order, whorl_problem *problem, Array *out) {
    if (order.count != out->rank) context_fail(context, WHORL_INVALID, "--transpose must list all %d axes", out->rank);
    bool taken[WHORL_MAX_RANK] = {false};
    Array before = *out;
    for (int64_t i = out->rank - 1, stride = 1; i >= 0;
         stride = checked_product(context, stride, max64(out->shape[i--], 1))) {
        int axis = take_axis(context, "transpose", order.items[i], out, taken);
        out->shape[i] = before.shape[axis];
        problem->out_stride[axis] = stride;
    }
}

static int64_t natural_length(Context *context, whorl_kind kind, int64_t values) {
    if (kind == WHORL_MDCT && values % 4)
        context_fail(context, WHORL_INVALID, "an MDCT takes a multiple of 4 values, not %lld", (long long)values);
    return kind == WHORL_IRDFT ? max64(2 * (values - 1), 1) : kind == WHORL_MDCT ? values / 2 : values;
}

static void decide_fields(Context *context, const whorl_problem *problem, Array *in, Array *out) {
    out->is_real = in->is_real;
    bool synthesises = false;
    for (int i = 0; i < problem->rank; i++) {
        if (problem->kinds[i] == WHORL_RDFT && !in->is_real) fail_complex(context);
        out->is_real &= !is_complex_kind(problem->kinds[i]) && problem->kinds[i] != WHORL_RDFT;
        synthesises |= problem->kinds[i] == WHORL_IRDFT;
    }
    in->is_real &= !synthesises;
    out->is_real |= synthesises;
}

whorl_problem problem_of_kinds(Invocation *call, Kinds kinds, Array *in, Array *out) {
    const Options *o = &call->options;
    whorl_problem problem = problem_for(call, NULL);
    int count = count_axes(call, kinds, in);
    problem.rank = in->rank;
    problem.norm = o->norm;
    problem.unordered = o->order_file != NULL;
    for (int i = 0; i < in->rank; i++) {
        problem.kinds[i] = WHORL_COPY;
        problem.n[i] = max64(in->shape[i], 1);
    }
    problem.batch_rank = in->count == 0;
    bool taken[WHORL_MAX_RANK] = {false};
    for (int i = 0; i < count; i++) {
        int axis = take_axis(call->context, "axes", o->axes.count ? o->axes.items[i] : i - count, in, taken);
        if (in->shape[axis] == 0) context_fail(call->context, WHORL_INVALID, "axis %d of the array is empty", axis);
        whorl_kind kind = kinds.kind[kinds.count > 1 ? i : 0];
        if (kinds.count == 1 && i < count - 1 && is_halving_kind(kind))
            kind = (whorl_kind)kind_of_leading_axes((TermKind)kind);
        problem.kinds[axis] = kind;
        int64_t n = problem.n[axis] =
            o->lengths.count ? o->lengths.items[i] : natural_length(call->context, kind, in->shape[axis]);
        problem.in_n[axis] = in->shape[axis];
        problem.out_n[axis] = out->shape[axis] = o->kept.count        ? o->kept.items[i]
                                                 : kind == WHORL_COPY ? n
                                                                      : ATOM(&call->terms, (TermKind)kind, n)->rows;
        problem.shift_in[axis] = o->shifts & SHIFT_IN && kind != WHORL_IRDFT; /* a half spectrum has no centre */
        problem.shift_out[axis] = o->shifts & SHIFT_OUT && kind != WHORL_RDFT;
        if (count == 1 && o->shifts && !problem.shift_in[axis] && !problem.shift_out[axis])
            context_fail(call->context, WHORL_INVALID,
                         "--shift would apply only to a half spectrum, which has no centre");
    }
    if (o->transposition.count) transpose_output(call->context, o->transposition, &problem, out);
    decide_fields(call->context, &problem, in, out);
    problem.input = in->is_real ? WHORL_REAL : WHORL_COMPLEX;
    return problem;
}

whorl_problem problem_of_formula(Invocation *call, const Term *formula, Array *in, Array *out) {
    Context *context = call->context;
    const Options *o = &call->options;
    if (o->axes.count || o->lengths.count || o->kept.count || o->transposition.count || o->norm || o->shifts ||
        o->order_file)
        context_fail(
            context, WHORL_INVALID,
            "--axes, --n, --keep, --transpose, --norm, --shift and --unordered go with bare names, such as DFT");
    if (term_is(formula, TAKES_REAL) && !in->is_real) fail_complex(context);
    ArrayShape shape = array_shape(in);
    shape = result_shape(&call->terms, formula, &shape, &(int){0});
    out->rank = shape.rank;
    memcpy(out->shape, shape.sizes, sizeof shape.sizes);
    out->is_real = result_is_real(formula, in->is_real);
    whorl_problem problem = problem_for(call, call->formula);
    problem.input = in->is_real ? WHORL_REAL : WHORL_COMPLEX;
    problem.batch_rank = 1;
    problem.batch[0] = in->count / formula->columns;
    return problem;
}

whorl_problem problem_by_axes(Invocation *call, const Term *formula, const whorl_problem *problem) {
    TermList factors = {0};
    list_axes(call->context, formula, &factors);
    if (factors.count >= WHORL_MAX_RANK) return *problem;
    whorl_problem by_axes = *problem;
    by_axes.formula = NULL;
    by_axes.batch[0] = by_axes.batch_rank = 0;
    by_axes.rank = factors.count + 1;
    by_axes.kinds[0] = WHORL_COPY;
    by_axes.n[0] = problem->batch[0];
    TermKind kind = factors.items[0]->kind;
    Text lengths = text_create(call->context), name = text_create(call->context);
    for (int axis = 1; axis < by_axes.rank; axis++) {
        const Term *factor = factors.items[factors.count - axis];
        if (!is_transform(factor) || (axis < factors.count && factor->kind != kind_of_leading_axes(kind)))
            return *problem;
        by_axes.kinds[axis] = (whorl_kind)factor->kind;
        by_axes.n[axis] = factor->param[0];
        text_print(&lengths, "%s%lld", axis > 1 ? "," : "", (long long)factor->param[0]);
    }
    text_print(&name, "%s(%s)", spelling_of(kind)->name, lengths.bytes);
    return formula_parse(&call->terms, name.bytes) == formula ? by_axes : *problem;
}
