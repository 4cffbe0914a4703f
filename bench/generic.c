/* Shows that speed comes from the compiler, not from recognising an FFT: times a DFT's plan beside the same formula
 * with random diagonals for its twiddles and other matrices for its butterflies. Usage: generic f32|f64 LENGTH... */
#include "formula/syntax.h"
#include "plan/timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int real_bytes;
    int64_t length;
} Job;

static const char *const butterflies[] = {"matrix([1,1],[1,-1])", "matrix([1,-1],[1,1])",
                                          "matrix([0.6,0.8],[0.9,-0.3])"};

static const Term *random_diagonal(Terms *t, int64_t n) {
    Number *entries = NEW(t->context, Number, n);
    for (int64_t i = 0; i < n; i++) {
        double angle = 2 * M_PI * drand48(), size = 0.5 + drand48();
        entries[i] = number_decimal(size * cos(angle), size * sin(angle));
    }
    return diagonal(t, entries, n);
}

/* The twiddles within a kernel's radix are part of its butterflies, and stay. */
static const Term *disguised(Terms *t, const Term *term, const Term *butterfly, bool in_radix) {
    if (term->kind == TERM_TWIDDLE && !in_radix) return random_diagonal(t, term->rows);
    if (term == formula_parse(t, butterflies[0])) return butterfly;
    if (!has_children(term) || term->kind == TERM_TABLE) return term;
    const Term **children = NEW(t->context, const Term *, term->count);
    for (int64_t i = 0; i < term->count; i++) {
        const Term *child = term->child[i];
        bool is_radix = !child->lanes &&
                        (term->kind == TERM_KERNEL ||
                         (term->kind == TERM_KRONECKER && term_is(child, IS_PASS_FREE) && !term_is(child, IS_MOVE)));
        children[i] = disguised(t, child, butterfly, in_radix || is_radix);
    }
    return with_children(t, term, children);
}

static void compare(Context *context, void *argument) {
    const Job *job = argument;
    Terms terms = {.context = context};
    Request request = contiguous_request(context, (Target){machine_current(context), job->real_bytes},
                                         ATOM(&terms, TERM_DFT, job->length), false);
    const Term *plan = pipeline_rewrite(&terms, &request).formula;
    Trials trials = {.terms = &terms, .request = request};
    trials.request.deadline = INFINITY;
    if (!trials_prepare(&trials, (Cost){0})) context_fail(context, WHORL_NO_MEMORY, "out of memory");
    double seconds[LENGTH(butterflies)];
    for (int round = 0; round < 9; round++) {
        for (int b = 0; b < LENGTH(butterflies); b++) {
            const Term *formula = b ? disguised(&terms, plan, formula_parse(&terms, butterflies[b]), false) : plan;
            seconds[b] = fmin(round ? seconds[b] : INFINITY, time_trial(&trials, formula));
        }
    }
    printf("%8lld %12.1f %12.2f %12.2f\n", (long long)job->length, 1e9 * seconds[0], seconds[1] / seconds[0],
           seconds[2] / seconds[0]);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: generic f32|f64 LENGTH...\n", stderr);
        return 2;
    }
    printf("time over the DFT's, with %s and with %s\n%8s %12s\n", butterflies[1], butterflies[2], "length", "DFT, ns");
    for (int i = 2; i < argc; i++) {
        whorl_error error;
        Job job = {strcmp(argv[1], "f32") == 0 ? sizeof(float) : sizeof(double), strtoll(argv[i], NULL, 10)};
        if (context_run(compare, &job, &error) == WHORL_OK) continue;
        fprintf(stderr, "generic: %s\n", error.message);
        return 2;
    }
    return 0;
}
