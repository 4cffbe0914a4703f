#include "support.h"

#include "arrays.h"
#include "base/integers.h"
#include "formula/evaluate.h"
#include "formula/operands.h"
#include "formula/syntax.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static _Thread_local uint64_t random_state;

int test_rounds(int usual) {
    const char *wanted = getenv("WHORL_TEST_ROUNDS");
    return wanted ? (int)strtol(wanted, NULL, 10) : usual;
}

void random_seed(uint64_t seed) { random_state = seed; }

int64_t random_below(int64_t limit) {
    random_state += UINT64_C(0x9E3779B97F4A7C15);
    return (int64_t)(hash_mix(hash_mix(random_state, random_state >> 32), 0) >> 8) % limit;
}

double random_real(void) { return ldexp((double)random_below(1 << 24), -24) - 0.5; }

Complex *random_vector(Context *context, int64_t count) {
    Complex *x = NEW(context, Complex, count);
    for (int64_t i = 0; i < count; i++) {
        x[i].re = random_real();
        x[i].im = random_real();
    }
    return x;
}

typedef struct {
    void (*plain)(Terms *);
    void (*with_argument)(Terms *, const void *);
    const void *argument;
} Body;

static void run_body(Context *context, void *argument) {
    const Body *body = argument;
    Terms terms = {.context = context};
    if (body->plain)
        body->plain(&terms);
    else
        body->with_argument(&terms, body->argument);
}

void with_terms(void (*body)(Terms *)) {
    whorl_error error;
    if (context_run(run_body, &(Body){.plain = body}, &error)) fail_msg("%s", error.message);
}

whorl_error error_of(void (*body)(Terms *, const void *), const void *argument) {
    whorl_error error;
    context_run(run_body, &(Body){.with_argument = body, .argument = argument}, &error);
    return error;
}

const Term *parsed(Terms *t, const char *text) { return formula_parse(t, text); }

const char *printed(Terms *t, const Term *term) {
    Text text = text_create(t->context);
    formula_print(&text, term);
    return text.bytes;
}

double relative_error(const Complex *values, const Complex *exact, int64_t count) {
    long double wrong = 0, whole = 0;
    for (int64_t i = 0; i < count; i++) {
        long double re = values[i].re - exact[i].re, im = values[i].im - exact[i].im;
        wrong += re * re + im * im;
        whole += exact[i].re * exact[i].re + exact[i].im * exact[i].im;
    }
    return wrong == 0 ? 0 : (double)sqrtl(wrong / whole);
}

/* On each unit vector, and with two parts on i times it too. */
static Complex *dense_matrix(Terms *t, const Term *term, int parts) {
    int64_t count = parts * term->columns;
    Complex *unit = NEW(t->context, Complex, term->columns * count);
    for (int64_t i = 0; i < count; i++) unit[i / parts * count + i] = (Complex){i % parts == 0, i % parts == 1};
    return evaluate(t->context, term, unit, count);
}

void assert_same_matrix(Terms *t, const Term *a, const Term *b) {
    assert_int_equal(a->rows, b->rows);
    assert_int_equal(a->columns, b->columns);
    ArenaMark mark = t->context->arena;
    int parts = term_is(a, IS_LINEAR) && term_is(b, IS_LINEAR) ? 1 : 2;
    double error = relative_error(dense_matrix(t, a, parts), dense_matrix(t, b, parts), a->rows * a->columns * parts);
    arena_release(t->context, mark);
    if (!(error < 1e-17)) fail_msg("error %g between\n%s\nand\n%s", error, printed(t, a), printed(t, b));
}

Guarded guarded_create(size_t bytes, bool against_upper) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), usable = (bytes + page - 1) / page * page;
    char *mapping = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(mapping != MAP_FAILED);
    if (usable) assert_int_equal(mprotect(mapping + page, usable, PROT_READ | PROT_WRITE), 0);
    return (Guarded){mapping + page + (against_upper ? usable - bytes : 0), mapping, usable + 2 * page};
}

void guarded_destroy(Guarded guarded) { munmap(guarded.mapping, guarded.mapped); }

void write_element(void *array, int real_bytes, int64_t index, Complex value) {
    if (real_bytes == sizeof(float))
        memcpy((float *)array + 2 * index, (float[]){(float)value.re, (float)value.im}, sizeof(float[2]));
    else
        memcpy((double *)array + 2 * index, (double[]){(double)value.re, (double)value.im}, sizeof(double[2]));
}

Complex read_element(const void *array, int real_bytes, int64_t index) {
    if (real_bytes == sizeof(float))
        return (Complex){((const float *)array)[2 * index], ((const float *)array)[2 * index + 1]};
    return (Complex){((const double *)array)[2 * index], ((const double *)array)[2 * index + 1]};
}

double dft_tolerance(int real_bytes, int64_t n) {
    return 2 * (real_bytes == sizeof(float) ? 0x1p-24 : 0x1p-53) * sqrt(2 + log2((double)n));
}

bool can_run(Isa isa) { return machine_capped(isa).isa == isa; }

Isa machine_isa(bool wide) { return can_run(ISA_NEON) ? ISA_NEON : wide ? ISA_AVX512 : ISA_AVX2; }

typedef struct {
    const Terms *terms;
    const Request *request;
    const Term *formula;
    Isa isa;
    const Complex *x;
    Complex *y;
} Run;

static void compile_and_run(Context *context, void *argument) {
    const Run *run = argument;
    Terms terms = terms_extending(context, run->terms);
    Program program = pipeline_lower(&terms, run->request, run->formula);
    const Executable *executable = executable_for_context(context, run->isa, &program);
    const Arrays *arrays = &run->request->arrays;
    Guarded workspace = guarded_create(executable->workspace_bytes, random_below(2));
    memset(workspace.bytes, 0xFF, executable->workspace_bytes);
    Placed placed = place_arrays(context, arrays, run->request->target.real_bytes, run->x);
    Guarded second = guarded_create(executable->second_bytes, random_below(2));
    if (run->formula->second.length)
        memcpy(second.bytes, sample_second(context, run->formula, (size_t)run->request->target.real_bytes),
               executable->second_bytes);
    executable_run_with_second(executable, placed.in, second.bytes, placed.out, workspace.bytes);
    guarded_destroy(second);
    collect_arrays(context, &placed, run->y);
    guarded_destroy(workspace);
}

Complex *run_formula(Terms *t, const Request *request, const Term *formula, Isa isa, const Complex *x) {
    Run run = {t, request, formula, isa, x, NEW(t->context, Complex, formula->rows)};
    context_run_nested(t->context, compile_and_run, &run);
    return run.y;
}

whorl_plan *plan_of(whorl_problem problem) {
    whorl_plan *plan = NULL;
    whorl_error error;
    if (whorl_plan_create(&plan, &problem, &error)) fail_msg("%s", error.message);
    return plan;
}

bool shifts_an_impulse(const whorl_plan *plan, int64_t n) {
    double *array = calloc((size_t)n, sizeof(double[2]));
    int64_t place = random_below(n);
    array[2 * place] = 1;
    bool right = whorl_execute(plan, array, array) == WHORL_OK;
    for (int64_t k = 0; k < n; k++) {
        double angle = -2 * M_PI * (double)(place * k % n) / (double)n;
        right &= hypot(array[2 * k] - cos(angle), array[2 * k + 1] - sin(angle)) < 1e-13;
    }
    free(array);
    return right;
}
