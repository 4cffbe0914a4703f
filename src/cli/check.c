#include "cli/check.h"

#include "base/integers.h"
#include "base/reals.h"
#include "cli/operands.h"
#include "formula/evaluate.h"
#include "formula/operands.h"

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

static bool is_large_product(const Term *term) {
    return term->kind == TERM_MATMUL && term->param[1] > 32 * MOST_PRODUCTS / term->rows;
}

static const Term *quick_to_evaluate(Terms *t, const Term *formula, int64_t elements) {
    if (formula->kind == TERM_IMPORT) return quick_to_evaluate(t, formula->child[0], elements);
    if (is_directive(formula) || (term_is(formula, IS_BROKEN_DOWN) && !formula->has_imports)) return formula;
    if (has_children(formula) && !is_filter(formula)) {
        const Term **children = NEW(t->context, const Term *, formula->count);
        for (int64_t i = 0; i < formula->count; i++) children[i] = quick_to_evaluate(t, formula->child[i], elements);
        return with_children(t, formula, children);
    }
    enum { PRODUCTS_IN_A_STORED_ONE = 16 }; /* a filter's definition keeps all its products */
    int64_t each = is_filter(formula) ? PRODUCTS_IN_A_STORED_ONE * formula->child[0]->rows : formula->widest;
    if (is_large_product(formula))
        context_fail(t->context, WHORL_TOO_LARGE, "a MatMul of more than 2^30 products is too large to compare");
    if (formula->kind == TERM_MATMUL || each <= MOST_PRODUCTS / max64(elements, formula->widest)) return formula;
    Target target = {machine_pretending(ISA_INTERPRETER), sizeof(double)};
    return search_solution(search_create(t, formula, (Setting){.target = &target, .vec = 1, .lanes = 1}, 1)).term;
}

const Term *reference_of(Terms *t, const Term *formula) { return quick_to_evaluate(t, formula, formula->widest); }

static const Term *large_products_by_blas(Terms *t, const Term *term) {
    if (is_large_product(term)) return atom(t, TERM_GEMM, term->param);
    if (!term->calls_blas || !has_children(term)) return term;
    const Term **children = NEW(t->context, const Term *, term->count);
    for (int64_t i = 0; i < term->count; i++) children[i] = large_products_by_blas(t, term->child[i]);
    return with_children(t, term, children);
}

/* Long double would take minutes on a large matrix product, so that is one call of the BLAS in f64. */
static Complex *exact_result(Terms *t, const Term *formula, const Complex *x) {
    Context *context = t->context;
    const Term *plain = large_products_by_blas(t, formula);
    if (plain == formula) return evaluate(context, reference_of(t, formula), x, 1);
    Request request = contiguous_request(context, (Target){machine_current(context), sizeof(double)}, plain, false);
    bool takes_real = term_is(plain, TAKES_REAL), gives_real = result_is_real(plain, takes_real);
    double *in = NEW(context, double, 2 * plain->columns), *out = NEW(context, double, 2 * plain->rows);
    probe_write_input(&(Probe){plain, sizeof(double), x}, in);
    pipeline_run_once(t, &request, pipeline_rewrite(t, &request).formula, in,
                      sample_second(context, plain, sizeof(double)), out);
    Complex *y = NEW(context, Complex, plain->rows);
    for (int64_t i = 0; i < plain->rows; i++)
        y[i] = gives_real ? (Complex){out[i], 0} : (Complex){out[2 * i], out[2 * i + 1]};
    return y;
}

double roundings_allowed(const Term *formula) {
    enum { USUAL = 64, GROWTH_OF_STRASSEN = 1 << 6 }; /* each of up to six steps doubles the error */
    return formula->calls_blas ? USUAL * GROWTH_OF_STRASSEN : USUAL;
}

double unit_roundoff(whorl_type type) { return type == WHORL_F32 ? 0x1p-24 : 0x1p-53; }

/* In fixed point a rounding is half a step, however small the result. */
static double fixed_rounding(const Complex *exact, int64_t count) {
    long double energy = 0;
    for (int64_t i = 0; i < count; i++) energy += exact[i].re * exact[i].re + exact[i].im * exact[i].im;
    return (double)sqrtl(2 * (long double)count / energy) / (2 * Q15_ONE);
}

Probe probe_create(Terms *t, const Request *request) {
    const Term *formula = request->formula;
    int bytes = request->target.real_bytes;
    const Complex *x = sample_vectors(t->context, formula->columns);
    Complex *exact = exact_result(t, formula, x);
    for (int64_t i = 0; i < formula->rows && is_fixed_point(bytes); i++)
        exact[i] = complex_product(exact[i], (Complex){1.0L / (long double)request->divisor, 0});
    double rounding = is_fixed_point(bytes) ? fixed_rounding(exact, formula->rows)
                                            : unit_roundoff(bytes == sizeof(float) ? WHORL_F32 : WHORL_F64);
    return (Probe){formula,
                   bytes,
                   x,
                   exact,
                   rounding,
                   2 * (size_t)max64(formula->rows, formula->columns) * (size_t)bytes,
                   sample_second(t->context, formula, (size_t)bytes)};
}

static int parts_in(const Probe *probe) { return term_is(probe->formula, TAKES_REAL) ? 1 : 2; }
static long double part_of(const Complex *values, int parts, int64_t i) {
    return i % parts ? values[i / 2].im : values[i / parts].re;
}

void probe_write_input(const Probe *probe, void *in) {
    for (int64_t i = 0; i < parts_in(probe) * probe->formula->columns; i++)
        set_real(in, probe->real_bytes, i, (double)part_of(probe->x, parts_in(probe), i));
}

double probe_error(const Probe *probe, const void *out) {
    int parts = result_is_real(probe->formula, parts_in(probe) == 1) ? 1 : 2;
    long double wrong = 0, whole = 0, given = 0;
    for (int64_t i = 0; i < parts_in(probe) * probe->formula->columns; i++)
        given += part_of(probe->x, parts_in(probe), i) * part_of(probe->x, parts_in(probe), i);
    for (int64_t i = 0; i < parts * probe->formula->rows; i++) {
        long double part = part_of(probe->exact, parts, i);
        long double difference = real_at(out, probe->real_bytes, i) - part;
        wrong += difference * difference;
        whole += part * part;
    }
    /* What is left of the result may be the evaluation's own rounding. */
    bool cancels = whole < given * DBL_EPSILON * DBL_EPSILON;
    return (double)sqrtl(wrong / (cancels ? given : whole));
}

double plan_error(Invocation *call, const whorl_plan *plan, const Term *formula) {
    Target target = {.real_bytes = real_bytes_of(call->options.type)};
    Probe probe = probe_create(&call->terms, &(Request){target, formula});
    void *in = NEW(call->context, char, (int64_t)probe.bytes),
         *out = call->options.in_place ? in : NEW(call->context, char, (int64_t)probe.bytes);
    probe_write_input(&probe, in);
    execute_once(call->context, plan, in, probe.second, out);
    return probe_error(&probe, out);
}
