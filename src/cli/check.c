#include "cli/check.h"

#include "base/integers.h"
#include "formula/evaluate.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* The products that one transform of a formula may take by its defining sum: a fraction of a second. */
enum { MOST_PRODUCTS = 1 << 25 };

Complex *sample_vectors(Context *context, int64_t count) {
    unsigned short state[3] = {1, 2, 3};
    Complex *x = NEW(context, Complex, count);
    for (int64_t i = 0; i < count; i++) {
        x[i].re = (float)(erand48(state) - 0.5);
        x[i].im = (float)(erand48(state) - 0.5);
    }
    return x;
}

static const Term *quick_to_evaluate(Terms *t, const Term *formula, int64_t elements) {
    if (term_is(formula, IS_BROKEN_DOWN)) return formula;
    if (has_children(formula)) {
        const Term **children = NEW(t->context, const Term *, formula->count);
        for (int64_t i = 0; i < formula->count; i++) children[i] = quick_to_evaluate(t, formula->child[i], elements);
        return with_children(t, formula, children);
    }
    if (formula->widest <= MOST_PRODUCTS / max64(elements, formula->widest)) return formula;
    Target target = {machine_pretending(ISA_INTERPRETER), sizeof(double)};
    return search_solution(search_create(t, formula, (Setting){.target = &target, .vec = 1, .lanes = 1}, 1)).term;
}

const Term *reference_of(Terms *t, const Term *formula) { return quick_to_evaluate(t, formula, formula->widest); }

double unit_roundoff(whorl_type type) { return type == WHORL_F32 ? 0x1p-24 : 0x1p-53; }

double plan_error(Invocation *call, const whorl_plan *plan, const Term *formula) {
    Context *context = call->context;
    bool single = call->options.type == WHORL_F32;
    const Complex *x = sample_vectors(context, formula->columns);
    const Complex *exact = evaluate(context, reference_of(&call->terms, formula), x, 1);
    int64_t reals = 2 * max64(formula->rows, formula->columns);
    void *in = NEW(context, double, reals), *out = call->options.in_place ? in : NEW(context, double, reals);
    int in_parts = term_is(formula, TAKES_REAL) ? 1 : 2, out_parts = result_is_real(formula, in_parts == 1) ? 1 : 2;
    long double wrong = 0, whole = 0, given = 0;
    for (int64_t i = 0; i < in_parts * formula->columns; i++) {
        long double part = i % in_parts ? x[i / 2].im : x[i / in_parts].re;
        if (single)
            ((float *)in)[i] = (float)part;
        else
            ((double *)in)[i] = (double)part;
        given += part * part;
    }
    whorl_execute(plan, in, out);
    for (int64_t i = 0; i < out_parts * formula->rows; i++) {
        long double part = i % out_parts ? exact[i / 2].im : exact[i / out_parts].re;
        long double difference = (single ? ((float *)out)[i] : ((double *)out)[i]) - part;
        wrong += difference * difference;
        whole += part * part;
    }
    bool cancels =
        whole < given * DBL_EPSILON * DBL_EPSILON; /* what is left of the result is the evaluation's own rounding */
    return (double)sqrtl(wrong / (cancels ? given : whole));
}
