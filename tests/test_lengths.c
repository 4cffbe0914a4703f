/* Every length in a range, in each precision and direction, against FFTW in long double.
 * Usage: test_lengths FIRST LAST [STEP], with the instruction set from WHORL_ISA. */
#include "support.h"

#include <fftw3.h>
#include <stdlib.h>

static int64_t first, last, step, n;

static void check_plan(Terms *t, whorl_problem problem, const Complex *x, const Complex *exact) {
    int real_bytes = problem.type == WHORL_F32 ? sizeof(float) : sizeof(double);
    whorl_plan *plan = plan_of(problem);
    bool upper = random_below(4) > 0;
    Guarded in = guarded_create((size_t)(2 * n * real_bytes), upper),
            out = guarded_create((size_t)(2 * n * real_bytes), upper);
    char *result = problem.in_place ? in.bytes : out.bytes;
    for (int64_t i = 0; i < n; i++) write_element(in.bytes, real_bytes, i, x[i]);
    assert_int_equal(whorl_execute(plan, in.bytes, result), WHORL_OK);
    Complex *y = NEW(t->context, Complex, n);
    for (int64_t i = 0; i < n; i++) y[i] = read_element(result, real_bytes, i);
    for (int64_t i = 0; i < n && !problem.in_place; i++)
        assert_true(complex_equal(read_element(in.bytes, real_bytes, i), x[i]));
    double wrong = relative_error(y, exact, n);
    if (!(wrong <= dft_tolerance(real_bytes, n)))
        fail_msg("length %lld, f%d: error %g from\n%s", (long long)n, 8 * real_bytes, wrong, whorl_plan_formula(plan));
    guarded_destroy(in);
    guarded_destroy(out);
    whorl_plan_destroy(plan);
}

static void check_length(Terms *t) {
    Complex *x = random_vector(t->context, n), *forward = NEW(t->context, Complex, n),
            *backward = NEW(t->context, Complex, n);
    fftwl_plan oracle =
        fftwl_plan_dft_1d((int)n, (fftwl_complex *)x, (fftwl_complex *)forward, FFTW_FORWARD, FFTW_ESTIMATE);
    fftwl_execute(oracle);
    fftwl_destroy_plan(oracle);
    fftwl_forget_wisdom();
    for (int64_t k = 0; k < n; k++) backward[k] = forward[(n - k) % n];
    for (whorl_type type = WHORL_F64; type <= WHORL_F32; type++) {
        bool in_place = random_below(2);
        check_plan(t, (whorl_problem){.n = {n}, .type = type, .in_place = in_place}, x, forward);
        check_plan(t, (whorl_problem){.kind = WHORL_IDFT, .n = {n}, .type = type, .in_place = !in_place}, x, backward);
    }
}

static void every_length_is_right(void **state) {
    for (n = first; n <= last; n += step) {
        random_seed((uint64_t)n);
        with_terms(check_length);
    }
    fftwl_cleanup();
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    first = strtoll(argv[1], NULL, 10);
    last = strtoll(argv[2], NULL, 10);
    step = argc > 3 ? strtoll(argv[3], NULL, 10) : 1;
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_length_is_right)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
