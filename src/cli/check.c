#include "cli/check.h"

#include "base/integers.h"
#include "formula/evaluate.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_DEFINING_SUM = 4096 };

Complex *sample_vectors(Context *context, int64_t count) {
    unsigned short state[3] = {1, 2, 3};
    Complex *x = NEW(context, Complex, count);
    for (int64_t i = 0; i < count; i++) {
        x[i].re = (float)(erand48(state) - 0.5);
        x[i].im = (float)(erand48(state) - 0.5);
    }
    return x;
}

const Term *reference_of(Terms *t, const Term *formula) {
    if (term_is(formula, IS_BROKEN_DOWN)) return formula;
    if (has_children(formula)) {
        const Term **children = NEW(t->context, const Term *, formula->count);
        for (int64_t i = 0; i < formula->count; i++) children[i] = reference_of(t, formula->child[i]);
        return with_children(t, formula, children);
    }
    if (formula->widest <= LONGEST_DEFINING_SUM) return formula;
    Target target = {machine_pretending(ISA_INTERPRETER), sizeof(double)};
    return search_solution(search_create(t, formula, (Setting){.target = &target, .vec = 1, .lanes = 1}, 1)).term;
}

double unit_roundoff(whorl_type type) { return type == WHORL_F32 ? 0x1p-24 : 0x1p-53; }

double plan_error(Invocation *call, const whorl_plan *plan, const Term *formula) {
    Context *context = call->context;
    bool single = call->options.type == WHORL_F32;
    const Complex *x = sample_vectors(context, formula->columns);
    const Complex *exact = evaluate(context, reference_of(&call->terms, formula), x, 1);
    int64_t reals = 2 * max64(formula->rows, formula->columns);
    void *in = NEW(context, double, reals), *out = call->options.in_place ? in : NEW(context, double, reals);
    for (int64_t i = 0; i < 2 * formula->columns; i++) {
        long double part = i % 2 ? x[i / 2].im : x[i / 2].re;
        if (single)
            ((float *)in)[i] = (float)part;
        else
            ((double *)in)[i] = (double)part;
    }
    whorl_execute(plan, in, out);
    long double wrong = 0, whole = 0;
    for (int64_t i = 0; i < 2 * formula->rows; i++) {
        long double part = i % 2 ? exact[i / 2].im : exact[i / 2].re;
        long double difference = (single ? ((float *)out)[i] : ((double *)out)[i]) - part;
        wrong += difference * difference;
        whole += part * part;
    }
    return wrong == 0 ? 0 : (double)sqrtl(wrong / whole);
}
