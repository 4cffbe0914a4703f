/* What the tests share: seeded random numbers, guarded arrays, and running a formula against its matrix. */
#pragma once

#include "plan/pipeline.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* How many random cases to try: WHORL_TEST_ROUNDS, if that is set. */
int test_rounds(int usual);

void random_seed(uint64_t seed);
int64_t random_below(int64_t limit);
/* From -0.5 to 0.5, and exact in f32. */
double random_real(void);
Complex *random_vector(Context *context, int64_t count);

/* Runs body on fresh terms. A failure of the context fails the test. */
void with_terms(void (*body)(Terms *));
whorl_error error_of(void (*body)(Terms *, const void *), const void *argument);

#define TERMS_TEST(name)                                                                                               \
    static void name##_body(Terms *t);                                                                                 \
    static void name(void **state) { with_terms(name##_body); }                                                        \
    static void name##_body(Terms *t)

const Term *parsed(Terms *t, const char *text);
const char *printed(Terms *t, const Term *term);

/* The 2-norm of the difference over that of exact. */
double relative_error(const Complex *values, const Complex *exact, int64_t count);

void assert_same_matrix(Terms *t, const Term *a, const Term *b);

/* Memory between two unmapped pages, against the upper one or the lower one. */
typedef struct {
    char *bytes, *mapping;
    size_t mapped;
} Guarded;

Guarded guarded_create(size_t bytes, bool against_upper);
void guarded_destroy(Guarded guarded);

void write_element(void *array, int real_bytes, int64_t index, Complex value);
Complex read_element(const void *array, int real_bytes, int64_t index);
/* The race's bound on the relative error of a DFT. */
double dft_tolerance(int real_bytes, int64_t n);

/* Whether this machine can run that instruction set. */
bool can_run(Isa isa);
/* NEON on Arm. Elsewhere AVX-512 or AVX2, whether or not that runs. */
Isa machine_isa(bool wide);

/* Runs the finished formula on x as the request says, on guarded contiguous arrays. isa may differ from the request's.
 */
Complex *run_formula(Terms *t, const Request *request, const Term *formula, Isa isa, const Complex *x);

/* Fails the test if there is none. */
whorl_plan *plan_of(whorl_problem problem);

/* A quick check of an in-place f64 DFT that is safe in any thread. */
bool shifts_an_impulse(const whorl_plan *plan, int64_t n);
