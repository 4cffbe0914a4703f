/* whorl.h as a program uses it. */
#include "support.h"

#include "formula/evaluate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void assert_refused(whorl_problem problem, whorl_status status, const char *says) {
    whorl_plan *plan = (whorl_plan *)&problem;
    whorl_error error;
    assert_int_equal(whorl_plan_create(&plan, &problem, &error), status);
    assert_null(plan);
    if (error.status != status || !strstr(error.message, says)) fail_msg("%s", error.message);
}

static void bad_problems_name_their_cause(void **state) {
    assert_refused((whorl_problem){0}, WHORL_INVALID, "n[0] is 0");
    assert_refused((whorl_problem){.n = {-3}}, WHORL_INVALID, "n[0] is -3");
    assert_refused((whorl_problem){.n = {4, 0, 3}}, WHORL_INVALID, "n[1] is 0");
    assert_refused((whorl_problem){.rank = 2, .n = {4}}, WHORL_INVALID, "n[1] is 0");
    assert_refused((whorl_problem){.rank = 99, .n = {4}}, WHORL_INVALID, "rank");
    assert_refused((whorl_problem){.n = {4}, .batch = {-1}}, WHORL_INVALID, "batch[0] is -1");
    assert_refused((whorl_problem){.n = {INT64_MAX}}, WHORL_TOO_LARGE, "limit");
    assert_refused((whorl_problem){.n = {1 << 30, 1 << 30}}, WHORL_TOO_LARGE, "limit");
    assert_refused((whorl_problem){.n = {4}, .in_stride = {INT64_MIN}}, WHORL_TOO_LARGE, "limit");
    assert_refused((whorl_problem){.n = {137438953481}}, WHORL_NO_MEMORY, "memory");
    assert_refused((whorl_problem){.kind = WHORL_DCT2, .n = {INT64_C(1) << 38}}, WHORL_NO_MEMORY, "memory");
    assert_refused((whorl_problem){.n = {4}, .kind = (whorl_kind)77}, WHORL_INVALID, "kind");
    assert_refused((whorl_problem){.n = {8}, .in_n = {4, 4}}, WHORL_INVALID, "axis 1");
    assert_refused((whorl_problem){.n = {8}, .type = WHORL_F32, .scale = 1e300}, WHORL_INVALID, "scale");
    assert_refused((whorl_problem){.n = {4}, .scale = NAN}, WHORL_INVALID, "scale");
    assert_refused((whorl_problem){.n = {4}, .time_limit = -1}, WHORL_INVALID, "time_limit");
    assert_refused((whorl_problem){.n = {4}, .batch = {2}, .out_distance = {2}}, WHORL_INVALID, "overlap");
    assert_refused((whorl_problem){.n = {4}, .exact_strides = true}, WHORL_INVALID, "overlap");
    assert_refused((whorl_problem){.n = {4, 3}, .out_stride = {2, 3}}, WHORL_INVALID, "overlap");
    assert_refused((whorl_problem){.n = {4}, .out_split = 3}, WHORL_INVALID, "overlap");
    assert_refused((whorl_problem){.kind = WHORL_DCT1, .n = {1}}, WHORL_INVALID, "at least 2");
    assert_refused((whorl_problem){.kind = WHORL_MDCT, .n = {7}}, WHORL_INVALID, "even");
    assert_refused((whorl_problem){.kinds = {WHORL_RDFT, WHORL_RDFT}, .n = {4, 4}}, WHORL_INVALID, "one axis");
    assert_refused((whorl_problem){.kind = WHORL_RDFT, .n = {4}, .in_split = 9}, WHORL_INVALID, "real");
    assert_refused((whorl_problem){.kind = WHORL_RDFT, .n = {4}, .input = WHORL_COMPLEX}, WHORL_INVALID, "real input");
    assert_refused((whorl_problem){.n = {4}, .unordered = true, .shift_out = {true}}, WHORL_INVALID, "unordered");
    assert_refused((whorl_problem){.formula = "DFT(4) * I(3)"}, WHORL_INVALID, "column 8");
    assert_refused((whorl_problem){.formula = "DFT(4)", .n = {4}}, WHORL_INVALID, "formula");
    assert_int_equal(whorl_plan_create(NULL, &(whorl_problem){.n = {4}}, NULL), WHORL_INVALID);
    assert_int_equal(whorl_plan_create(&(whorl_plan *){NULL}, NULL, NULL), WHORL_INVALID);
    whorl_plan_destroy(NULL);
}

static void a_later_versions_problem_is_read_unless_it_sets_new_fields(void **state) {
    struct {
        whorl_problem problem;
        int64_t new_field;
    } later = {{.n = {8}}, 0};
    whorl_plan *plan = NULL;
    assert_int_equal(whorl_plan_create_sized(&plan, &later.problem, sizeof later, NULL), WHORL_OK);
    whorl_plan_destroy(plan);
    later.new_field = 1;
    assert_int_equal(whorl_plan_create_sized(&plan, &later.problem, sizeof later, NULL), WHORL_INVALID);
}

static void execution_refuses_the_wrong_arrays(void **state) {
    double a[8] = {1}, b[8] = {0};
    whorl_plan *apart = plan_of((whorl_problem){.n = {4}}),
               *together = plan_of((whorl_problem){.n = {4}, .in_place = true});
    assert_int_equal(whorl_execute(apart, a, a), WHORL_INVALID);
    assert_int_equal(whorl_execute(together, a, b), WHORL_INVALID);
    assert_int_equal(whorl_execute(apart, NULL, b), WHORL_INVALID);
    assert_int_equal(whorl_execute(NULL, a, b), WHORL_INVALID);
    assert_true(a[2] == 0 && b[0] == 0);
    whorl_plan_destroy(apart);
    whorl_plan_destroy(together);
}

static void an_empty_batch_does_nothing(void **state) {
    Guarded nothing = guarded_create(0, true);
    whorl_plan *plan = plan_of((whorl_problem){.n = {100}, .batch_rank = 1, .in_place = true});
    assert_int_equal(whorl_execute(plan, nothing.bytes, nothing.bytes), WHORL_OK);
    whorl_plan_destroy(plan);
    guarded_destroy(nothing);
}

static void a_repeated_problem_gets_the_same_plan(void **state) {
    whorl_plan *first = plan_of((whorl_problem){.n = {360}}),
               *again = plan_of((whorl_problem){.rank = 1, .n = {360}, .scale = 1});
    whorl_plan *other = plan_of((whorl_problem){.n = {360}, .type = WHORL_F32});
    assert_ptr_equal(first, again);
    assert_ptr_not_equal(first, other);
    whorl_cache_clear();
    whorl_plan_destroy(first);
    assert_non_null(strstr(whorl_plan_formula(again), "kernel("));
    whorl_plan_destroy(again);
    whorl_plan_destroy(other);
}

TERMS_TEST(any_effort_alignment_and_workspace_give_the_result) {
    static const int64_t lengths[] = {8, 100, 839, 1024};
    for (int i = 0; i < LENGTH(lengths); i++) {
        int64_t n = lengths[i];
        const Complex *x = random_vector(t->context, n), *exact = evaluate(t->context, ATOM(t, TERM_DFT, n), x, 1);
        for (whorl_effort effort = WHORL_ESTIMATE; effort <= WHORL_PATIENT; effort++) {
            whorl_plan *plan =
                plan_of((whorl_problem){.n = {n}, .type = WHORL_F32, .effort = effort, .time_limit = 0.1});
            float *in = NEW(t->context, float, 2 * n + 16), *out = NEW(t->context, float, 2 * n + 16);
            char *workspace = NEW(t->context, char, (int64_t)whorl_workspace_bytes(plan) + 16);
            Complex *y = NEW(t->context, Complex, n);
            for (int shift = 0; shift < 16; shift++) {
                for (int64_t k = 0; k < n; k++) write_element(in + shift, sizeof(float), k, x[k]);
                assert_int_equal(whorl_execute_with(plan, in + shift, out + 15 - shift, workspace + shift), WHORL_OK);
                for (int64_t k = 0; k < n; k++) y[k] = read_element(out + 15 - shift, sizeof(float), k);
                assert_true(relative_error(y, exact, n) < dft_tolerance(sizeof(float), n));
            }
            whorl_plan_destroy(plan);
        }
    }
}

TERMS_TEST(offsets_past_4_gib_reach_their_elements) {
    static const int64_t lengths[] = {6, 67, 200}, stride = (INT64_C(1) << 26) + 1;
    for (int i = 0; i < LENGTH(lengths); i++) {
        int64_t n = lengths[i];
        const Complex *x = random_vector(t->context, n), *exact = evaluate(t->context, ATOM(t, TERM_DFT, n), x, 1);
        Guarded array = guarded_create((size_t)(n * stride) * sizeof(double[2]), false);
        char *last = array.bytes + (size_t)((n - 1) * stride) * sizeof(double[2]);
        whorl_plan *plan =
            plan_of((whorl_problem){.n = {n}, .in_stride = {-stride}, .out_stride = {-stride}, .in_place = true});
        for (int64_t k = 0; k < n; k++) write_element(last, sizeof(double), -k * stride, x[k]);
        whorl_execute(plan, last, last);
        Complex *y = NEW(t->context, Complex, n);
        for (int64_t k = 0; k < n; k++) y[k] = read_element(last, sizeof(double), -k * stride);
        assert_true(relative_error(y, exact, n) < dft_tolerance(sizeof(double), n));
        whorl_plan_destroy(plan);
        guarded_destroy(array);
    }
}

TERMS_TEST(a_nan_stays_in_its_own_transform) {
    enum { BATCH = 11, POISONED = 5 };
    for (int64_t n = 3; n < 200; n += 1 + n / 3) {
        whorl_plan *plan = plan_of((whorl_problem){.n = {n}, .batch = {BATCH}});
        double *in = NEW(t->context, double, 2 * n * BATCH), *out = NEW(t->context, double, 2 * n * BATCH);
        in[2 * n * POISONED] = NAN;
        in[2 * n * POISONED + 3] = INFINITY;
        whorl_execute(plan, in, out);
        for (int64_t i = 0; i < 2 * n * BATCH; i++) assert_true(i / (2 * n) == POISONED || out[i] == 0);
        assert_true(isnan(out[2 * n * POISONED]));
        whorl_plan_destroy(plan);
    }
}

static void an_unknown_instruction_set_is_an_error(void **state) {
    setenv("WHORL_ISA", "sse9", 1);
    assert_refused((whorl_problem){.n = {4}}, WHORL_INVALID, "WHORL_ISA");
    unsetenv("WHORL_ISA");
}

int main(void) {
    const struct CMUnitTest tests[] = {

        cmocka_unit_test(bad_problems_name_their_cause),
        cmocka_unit_test(a_later_versions_problem_is_read_unless_it_sets_new_fields),
        cmocka_unit_test(execution_refuses_the_wrong_arrays),
        cmocka_unit_test(an_empty_batch_does_nothing),
        cmocka_unit_test(a_repeated_problem_gets_the_same_plan),
        cmocka_unit_test(any_effort_alignment_and_workspace_give_the_result),
        cmocka_unit_test(offsets_past_4_gib_reach_their_elements),
        cmocka_unit_test(a_nan_stays_in_its_own_transform),
        cmocka_unit_test(an_unknown_instruction_set_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
