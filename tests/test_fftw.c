/* A program written for FFTW, and linked with Whorl. The oracle is FFTW in long double. */
#include "support.h"

#include "machine/processors.h"

#include <fenv.h>
#include <fftw3.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SPAN = 8000 };

/* One set of arrays in each precision. */
typedef struct {
    double *in, *out;
    long double *exact_in, *exact_out;
} Twins;

static Twins new_twins(Context *context, bool in_place) {
    Twins a = {.in = NEW(context, double, SPAN), .exact_in = NEW(context, long double, SPAN)};
    a.out = in_place ? a.in : NEW(context, double, SPAN);
    a.exact_out = in_place ? a.exact_in : NEW(context, long double, SPAN);
    for (int i = 0; i < SPAN; i++) a.exact_in[i] = a.in[i] = random_real();
    return a;
}

static void run_and_compare(Twins a, fftw_plan plan, fftwl_plan oracle, int reals) {
    assert_non_null(plan);
    assert_non_null(oracle);
    fftw_execute(plan);
    fftwl_execute(oracle);
    for (int i = 0; i < reals; i++) assert_true(fabsl(a.out[i] - a.exact_out[i]) < 1e-12L);
    fftw_destroy_plan(plan);
    fftwl_destroy_plan(oracle);
}

/* Calls one planner in both precisions. The arguments may use in and out. */
#define COMPARE(a, reals, planner, ...)                                                                                \
    do {                                                                                                               \
        void *in = (a).in, *out = (a).out;                                                                             \
        fftw_plan plan = fftw_##planner(__VA_ARGS__);                                                                  \
        in = (a).exact_in;                                                                                             \
        out = (a).exact_out;                                                                                           \
        run_and_compare(a, plan, fftwl_##planner(__VA_ARGS__), reals);                                                 \
    } while (0)

TERMS_TEST(the_advanced_interface_agrees_with_fftw) {
    for (int round = 0; round < 400; round++) {
        int rank = (int)random_below(3), n[] = {2 + (int)random_below(11), 2 + (int)random_below(11)},
            embed[] = {n[0], n[1] + 2};
        int howmany = (int)random_below(6), columns = (int)random_below(2),
            sign = random_below(2) ? FFTW_FORWARD : FFTW_BACKWARD;
        int stride = columns ? 7 : 2, distance = columns ? 1 : 400;
        fftw_r2r_kind kinds[] = {(fftw_r2r_kind)random_below(11), (fftw_r2r_kind)random_below(11)};
        Twins a = new_twins(t->context, round % 4 < 2 && random_below(2));
#define MANY rank, n, howmany, in, embed, stride, distance, out, embed, stride, distance
        if (round % 4 == 0) COMPARE(a, SPAN, plan_many_dft, MANY, sign, FFTW_ESTIMATE);
        if (round % 4 == 1) COMPARE(a, SPAN, plan_many_r2r, MANY, kinds, FFTW_ESTIMATE);
        if (round % 4 == 2) COMPARE(a, SPAN, plan_many_dft_r2c, MANY, FFTW_ESTIMATE);
        if (round % 4 == 3) COMPARE(a, SPAN, plan_many_dft_c2r, MANY, FFTW_ESTIMATE);
    }
    fftwl_cleanup();
}

TERMS_TEST(the_basic_and_guru_interfaces_agree_with_fftw) {
    for (int in_place = 0; in_place < 2; in_place++) {
        Twins a = new_twins(t->context, in_place);
        COMPARE(a, SPAN, plan_dft_r2c_3d, 3, 4, 10, in, out, FFTW_ESTIMATE);
        a = new_twins(t->context, in_place);
        COMPARE(a, 9, plan_dft_c2r_1d, 9, in, out, FFTW_ESTIMATE);
        a = new_twins(t->context, in_place);
        COMPARE(a, SPAN, plan_r2r_2d, 6, 7, in, out, FFTW_REDFT10, FFTW_RODFT01, FFTW_ESTIMATE);
        a = new_twins(t->context, in_place);
        const fftw_iodim transposed[] = {{30, 17, 1}, {17, 1, 30}};
        COMPARE(a, SPAN, plan_guru_r2r, 0, NULL, 2, transposed, in, out, NULL, FFTW_ESTIMATE);
        a = new_twins(t->context, in_place);
        const fftw_iodim64 axis = {48, 3, 3}, batch = {3, 1, 1};
        COMPARE(a, SPAN, plan_guru64_dft, 1, &axis, 1, &batch, in, out, FFTW_BACKWARD, FFTW_ESTIMATE);
    }
    Twins a = new_twins(t->context, false);
    COMPARE(a, 2 * (51 * 26 + 100), plan_many_dft_r2c, 1, (int[]){20}, 150, in, NULL, 1, 51, out, NULL, 1, 26,
            FFTW_ESTIMATE);
    a = new_twins(t->context, false);
    COMPARE(a, SPAN, plan_many_dft, 1, (int[]){6}, 4, in, NULL, 0, 0, out, NULL, 1, 6, FFTW_FORWARD, FFTW_ESTIMATE);
    fftwl_cleanup();
}

static void split_arrays_come_in_either_order(void **state) {
    double x[2][4] = {{0, 1}}, y[3][4] = {{0}};
    fftw_plan plan =
        fftw_plan_guru_split_dft(1, &(fftw_iodim){4, 1, 1}, 0, NULL, x[0], x[1], y[0], y[1], FFTW_ESTIMATE);
    fftw_execute(plan);
    assert_true(y[0][2] == -1 && y[1][1] == -1);
    fftw_execute_split_dft(plan, x[1], x[0], y[2], y[0]);
    assert_true(y[0][2] == -1 && y[2][1] == 1);
    fftw_destroy_plan(plan);
}

static void arrays_that_lie_otherwise_than_planned_still_get_their_result(void **state) {
    fftw_complex in[2] = {{3}, {1}}, out[2] = {{0}};
    fftw_plan plan = fftw_plan_dft_1d(2, NULL, NULL, FFTW_FORWARD, FFTW_ESTIMATE);
    fftw_execute_dft(plan, in, out);
    assert_true(out[0][0] == 4 && out[1][0] == 2 && in[0][0] == 3);
    fftw_destroy_plan(plan);
}

TERMS_TEST(c2r_preserves_its_input_if_asked) {
    Twins a = new_twins(t->context, false);
    fftw_plan plan = fftw_plan_dft_c2r_3d(8, 9, 10, (fftw_complex *)a.in, a.out, FFTW_ESTIMATE | FFTW_PRESERVE_INPUT);
    fftw_execute(plan);
    for (int i = 0; i < SPAN; i++) assert_true(a.in[i] == a.exact_in[i]);
    fftw_destroy_plan(plan);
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

static void count_and_run(void *(*work)(char *), char *jobs, size_t job_bytes, int count, void *calls) {
    ++*(int *)calls;
    for (int i = 0; i < count; i++) work(jobs + (size_t)i * job_bytes);
}

TERMS_TEST(threads_change_no_bit_and_may_be_the_hosts) {
    enum { N = 1 << 19 };
    fftw_complex *in = NEW(t->context, fftw_complex, N), *alone = NEW(t->context, fftw_complex, N),
                 *out = NEW(t->context, fftw_complex, N);
    for (int i = 0; i < N; i++) in[i][0] = in[i][1] = random_real();
    fftw_plan serial = fftw_plan_dft_1d(N, in, alone, FFTW_FORWARD, FFTW_ESTIMATE);
    assert_true(fftw_init_threads());
    fftw_plan_with_nthreads(2);
    assert_int_equal(fftw_planner_nthreads(), 2);
    fftw_plan threaded = fftw_plan_dft_1d(N, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
    int calls = 0;
    fftw_threads_set_callback(count_and_run, &calls);
    fftw_execute(serial);
    fftw_execute(threaded);
    fftw_threads_set_callback(NULL, NULL);
    assert_int_equal(calls > 0, usable_processors() > 1);
    assert_memory_equal(out, alone, N * sizeof *out);
    fftw_destroy_plan(serial);
    fftw_destroy_plan(threaded);
    fftw_cleanup_threads();
}

typedef struct {
    fftwf_plan plan;
    int calls;
} Nesting;

/* As a scheduler that steals work does, it runs another transform while it waits. */
static void transform_within(void *(*work)(char *), char *jobs, size_t job_bytes, int count, void *data) {
    Nesting *nesting = data;
    int calls = nesting->calls;
    count_and_run(work, jobs, job_bytes, count, &nesting->calls);
    if (calls > 0) return;
    fftwf_execute(nesting->plan);
    assert_int_equal(nesting->calls, 1);
}

TERMS_TEST(threads_need_no_init_and_a_callback_is_never_reentered) {
    enum { N = 1024, BATCH = 512 };
    fftwf_complex *in = NEW(t->context, fftwf_complex, N * BATCH), *out = NEW(t->context, fftwf_complex, N * BATCH);
    in[N * (BATCH - 1)][0] = 1;
    fftwf_plan_with_nthreads(1000);
    Nesting nesting = {
        fftwf_plan_many_dft(1, (int[]){N}, BATCH, in, NULL, 1, N, out, NULL, 1, N, FFTW_FORWARD, FFTW_ESTIMATE)};
    fftwf_threads_set_callback(transform_within, &nesting);
    fftwf_execute(nesting.plan);
    fftwf_threads_set_callback(NULL, NULL);
    assert_int_equal(nesting.calls > 0, usable_processors() > 1);
    assert_true(out[N * BATCH - 1][0] == 1);
    fftwf_destroy_plan(nesting.plan);
    fftwf_cleanup_threads();
    assert_int_equal(fftwf_planner_nthreads(), 1);
}

static void a_copy_outlives_its_original(void **state) {
    fftw_complex x[2] = {{3}, {1}};
    fftw_plan plan = fftw_plan_dft_1d(2, x, x, FFTW_FORWARD, FFTW_ESTIMATE), copy = fftw_copy_plan(plan);
    fftw_destroy_plan(plan);
    fftw_cleanup();
    fftw_execute(copy);
    assert_true(x[0][0] == 4 && x[1][0] == 2);
    fftw_destroy_plan(copy);
}

static void a_plan_tells_its_operations_its_cost_and_its_formula(void **state) {
    enum { N = 4096, LOG_N = 12 };
    fftw_plan small = fftw_plan_dft_1d(64, NULL, NULL, FFTW_FORWARD, FFTW_MEASURE),
              large = fftw_plan_dft_1d(N, NULL, NULL, FFTW_FORWARD, FFTW_ESTIMATE);
    double additions = 0, multiplications = 0, fused = 0;
    fftw_flops(large, &additions, &multiplications, &fused);
    assert_in_range(additions + multiplications + 2 * fused, 3 * N * LOG_N, 6 * N * LOG_N);
    assert_true(additions > multiplications);
    assert_true(fftw_estimate_cost(large) > 20 * fftw_estimate_cost(small));
    assert_true(fftw_cost(small) > 0 && fftw_cost(large) > 0);
    char *text = fftw_sprint_plan(large), *printed_text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&printed_text, &length);
    fftw_fprint_plan(large, stream);
    fclose(stream);
    assert_string_equal(text, printed_text);
    assert_non_null(strstr(text, "kernel("));
    free(text);
    free(printed_text);
    fftw_destroy_plan(small);
    fftw_destroy_plan(large);
}

/* Fortran programs are often built to trap, and must not die of lanes or estimates that they never asked for. */
TERMS_TEST(planning_and_running_raise_no_floating_point_trap) {
    for (int round = 0; round < 150; round++) {
        int n = 1 + (int)random_below(round % 2 ? 70 : 1200), batch = 1 + (int)random_below(3);
        Twins a = new_twins(t->context, false);
        unsigned flags = round % 30 ? FFTW_ESTIMATE : FFTW_MEASURE;
        fftw_r2r_kind kind = (fftw_r2r_kind)(FFTW_REDFT01 + random_below(7));
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
        fftw_plan plans[] = {
            fftw_plan_dft_2d(batch, n, (void *)a.in, (void *)a.out, FFTW_FORWARD, flags),
            fftw_plan_dft_r2c_2d(batch, n, a.in, (void *)a.out, flags),
            fftw_plan_many_r2r(1, &n, batch, a.in, NULL, batch, 1, a.out, NULL, 1, n, &kind, flags),
            fftw_plan_dft_c2r_2d(batch, n, (void *)a.in, a.out, flags),
        };
        for (int i = 0; i < LENGTH(plans); i++) {
            fftw_execute(plans[i]);
            fftw_destroy_plan(plans[i]);
        }
        assert_int_equal(fedisableexcept(FE_ALL_EXCEPT), FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    }
}

static void *plan_and_check(void *is_right) {
    for (int n = 60; n < 90; n++) {
        float x[90][2] = {{1}};
        fftwf_plan plan = fftwf_plan_dft_1d(n, x, x, FFTW_FORWARD, n % 15 ? FFTW_ESTIMATE : FFTW_MEASURE);
        fftwf_execute(plan);
        fftwf_destroy_plan(plan);
        char *wisdom = fftwf_export_wisdom_to_string();
        if (n % 4 == 0) fftwf_forget_wisdom();
        if (fabsf(x[n - 1][0] - 1) > 1e-5F || !fftwf_import_wisdom_from_string(wisdom)) *(bool *)is_right = false;
        free(wisdom);
    }
    return NULL;
}

static void any_thread_may_plan_at_any_time(void **state) {
    pthread_t threads[4];
    bool is_right[] = {true, true, true, true};
    for (int i = 0; i < LENGTH(threads); i++) pthread_create(&threads[i], NULL, plan_and_check, &is_right[i]);
    for (int i = 0; i < LENGTH(threads); i++) assert_true(pthread_join(threads[i], NULL) == 0 && is_right[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_advanced_interface_agrees_with_fftw),
        cmocka_unit_test(planning_leaves_the_arrays_alone_and_plans_run_on_others),
        cmocka_unit_test(impossible_plans_are_null),
        cmocka_unit_test(the_basic_and_guru_interfaces_agree_with_fftw),
        cmocka_unit_test(split_arrays_come_in_either_order),
        cmocka_unit_test(arrays_that_lie_otherwise_than_planned_still_get_their_result),
        cmocka_unit_test(threads_change_no_bit_and_may_be_the_hosts),
        cmocka_unit_test(threads_need_no_init_and_a_callback_is_never_reentered),
        cmocka_unit_test(a_copy_outlives_its_original),
        cmocka_unit_test(a_plan_tells_its_operations_its_cost_and_its_formula),
        cmocka_unit_test(planning_and_running_raise_no_floating_point_trap),
        cmocka_unit_test(any_thread_may_plan_at_any_time),
        cmocka_unit_test(c2r_preserves_its_input_if_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
