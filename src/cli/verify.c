/* whorl verify */
#include "cli/check.h"
#include "cli/gpu.h"
#include "formula/evaluate.h"
#include "formula/syntax.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Matrices up to this wide are compared entry by entry. Wider ones are applied to random vectors, on which two
 * different matrices all but never agree. */
enum { WIDEST_DENSE = 256, PROBES = 2 };

/* Of the largest entry. It allows for literals that were rounded to double. */
static const long double MATRIX_TOLERANCE = 1e-14L;

static long double magnitude(Complex z) { return hypotl(z.re, z.im); }

static bool same_matrix(Terms *t, const Term *a, const Term *b) {
    if (a->rows != b->rows || a->columns != b->columns) {
        printf("different: %lld x %lld against %lld x %lld\n", (long long)a->rows, (long long)a->columns,
               (long long)b->rows, (long long)b->columns);
        return false;
    }
    if (a->second.length != b->second.length) {
        printf("different: second arrays of %lld and %lld values\n", (long long)a->second.length,
               (long long)b->second.length);
        return false;
    }
    bool is_dense = !a->has_squares && !b->has_squares && a->widest <= WIDEST_DENSE && b->widest <= WIDEST_DENSE;
    /* Real-linear maps are told apart by real and imaginary unit vectors. */
    int64_t count = is_dense ? 2 * a->columns : PROBES, worst = 0;
    Complex *x = sample_vectors(t->context, a->columns * count);
    for (int64_t i = 0; is_dense && i < a->columns * count; i++)
        x[i] = (Complex){i % count == 2 * (i / count), i % count == 2 * (i / count) + 1};
    bool takes_real = term_is(a, TAKES_REAL) || term_is(b, TAKES_REAL); /* then only real input has a meaning */
    for (int64_t i = 0; takes_real && i < a->columns * count; i++) x[i].im = 0;
    const Complex *left = evaluate(t->context, reference_of(t, a), x, count),
                  *right = evaluate(t->context, reference_of(t, b), x, count);
    long double largest = 0, most = 0;
    for (int64_t i = 0; i < a->rows * count; i++) {
        long double difference = magnitude((Complex){left[i].re - right[i].re, left[i].im - right[i].im});
        if (!isfinite(difference))
            context_fail(t->context, WHORL_TOO_LARGE, "the matrices' entries overflow a long double");
        largest = fmaxl(largest, magnitude(left[i]));
        worst = difference > most ? i : worst;
        most = fmaxl(most, difference);
    }
    if (most <= MATRIX_TOLERANCE * largest) {
        printf("equal: %lld x %lld, compared %s\n", (long long)a->rows, (long long)a->columns,
               is_dense ? "entry by entry" : "on random vectors");
        return true;
    }
    printf("different: by %.3Lg in row %lld", most, (long long)(worst / count));
    if (is_dense) printf(", column %lld", (long long)(worst % count / 2));
    puts("");
    return false;
}

static bool code_matches(Invocation *call, const Term *formula) {
    whorl_problem problem = problem_for(call, call->formula);
    double error =
        call->options.device ? error_on_gpu(call, formula) : plan_error(call, plan_for(call, &problem), formula);
    double roundings = error / unit_roundoff(problem.type);
    bool matches = roundings <= roundings_allowed(formula);
    printf("%s: the compiled code's relative error is %.2g, %.2f roundings\n", matches ? "equal" : "different", error,
           roundings);
    return matches;
}

void command_verify(Invocation *call) {
    Terms *t = &call->terms;
    const char *equals = call->options.equals;
    /* It may use the formula's definitions, unless it has its own. */
    bool shares_names = equals && !strchr(equals, ';');
    const Term *other = NULL, *formula = formula_parse_with(t, call->formula, &equals, shares_names, &other);
    if (!formula) context_fail(call->context, WHORL_INVALID, "there are only definitions, and no formula to compare");
    bool same =
        equals ? same_matrix(t, formula, other ? other : formula_parse(t, equals)) : code_matches(call, formula);
    call->exit_status = same ? 0 : EXIT_DIFFERENT;
}
