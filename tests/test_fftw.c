/* A program written for FFTW, built with FFTW's own header and linked with Whorl. The oracle is FFTW in long double. */
#include "support.h"

#include <fftw3.h>
#include <stdlib.h>
#include <string.h>

TERMS_TEST(the_advanced_interface_agrees_with_fftw) {
    enum { SPAN = 4000 };
    for (int round = 0; round < 200; round++) {
        int rank = (int)random_below(3), n[] = {1 + (int)random_below(12), 1 + (int)random_below(12)},
            embed[] = {n[0], n[1] + 2};
        int howmany = (int)random_below(6), columns = (int)random_below(2),
            sign = random_below(2) ? FFTW_FORWARD : FFTW_BACKWARD;
        int stride = columns ? 7 : 2, distance = columns ? 1 : 400;
        bool in_place = random_below(2);
        Complex *x = random_vector(t->context, SPAN), *exact = in_place ? x : NEW(t->context, Complex, SPAN);
        fftw_complex *in = fftw_alloc_complex(SPAN),
                     *out = in_place ? in : memset(fftw_alloc_complex(SPAN), 0, SPAN * sizeof *in);
        for (int i = 0; i < SPAN; i++) write_element(in, sizeof(double), i, x[i]);
        fftw_plan plan = fftw_plan_many_dft(rank, n, howmany, in, embed, stride, distance, out, embed, stride, distance,
                                            sign, FFTW_ESTIMATE);
        fftwl_plan oracle = fftwl_plan_many_dft(rank, n, howmany, (fftwl_complex *)x, embed, stride, distance,
                                                (fftwl_complex *)exact, embed, stride, distance, sign, FFTW_ESTIMATE);
        assert_non_null(plan);
        fftw_execute(plan);
        fftwl_execute(oracle);
        Complex *y = NEW(t->context, Complex, SPAN);
        for (int i = 0; i < SPAN; i++) y[i] = read_element(out, sizeof(double), i);
        assert_true(relative_error(y, exact, SPAN) < dft_tolerance(sizeof(double), SPAN));
        fftw_destroy_plan(plan);
        fftwl_destroy_plan(oracle);
        fftw_free(in);
        if (!in_place) free(out);
    }
    fftwl_cleanup();
}

static void planning_leaves_the_arrays_alone_and_plans_run_on_others(void **state) {
    Guarded untouchable = guarded_create(0, true);
    fftwf_complex *unmapped = (fftwf_complex *)untouchable.bytes, in[4] = {{0, 0}, {1, 0}}, out[4];
    fftwf_plan plan = fftwf_plan_dft_1d(4, unmapped, unmapped + 4, FFTW_FORWARD, FFTW_MEASURE);
    guarded_destroy(untouchable);
    fftwf_execute_dft(plan, in, out);
    assert_true(out[0][0] == 1 && out[1][1] == -1 && out[2][0] == -1 && out[3][1] == 1);
    fftwf_destroy_plan(plan);
    fftwf_cleanup();
}

static void impossible_plans_are_null(void **state) {
    fftw_complex array[4];
    assert_null(fftw_plan_dft_1d(0, array, array, FFTW_FORWARD, FFTW_ESTIMATE));
    assert_null(fftw_plan_dft_1d(-4, array, array, FFTW_FORWARD, FFTW_ESTIMATE));
    assert_null(fftw_plan_dft_1d(4, array, array, FFTW_FORWARD, FFTW_WISDOM_ONLY));
    assert_null(fftw_alloc_complex(SIZE_MAX / 8));
    fftw_destroy_plan(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_advanced_interface_agrees_with_fftw),
        cmocka_unit_test(planning_leaves_the_arrays_alone_and_plans_run_on_others),
        cmocka_unit_test(impossible_plans_are_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
