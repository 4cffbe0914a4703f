/* Transforms larger than the caches, as the planner makes them for this machine. */
#include "support.h"

#include <math.h>
#include <string.h>

static const int64_t smooth_lengths[] = {1 << 20, 1081080, 1594323, 1876875, 2 * 1771561, 3 << 21, 21344400, 1 << 26};

static size_t bytes_of(whorl_problem problem) {
    return (size_t)problem.n[0] * (problem.kind <= WHORL_IDFT ? 2 : 1) * (problem.type == WHORL_F32 ? 4 : 8);
}

static void tables_stay_under_a_tenth_of_the_data(void **state) {
    for (int i = 0; i < LENGTH(smooth_lengths); i++) {
        for (whorl_kind kind = WHORL_DFT; kind <= WHORL_IMDCT; kind++) {
            whorl_problem problem = {.kind = kind,
                                     .n = {smooth_lengths[i]},
                                     .type = (whorl_type)random_below(2),
                                     .in_place = random_below(2)};
            if (kind >= WHORL_MDCT && problem.n[0] % 2) continue;
            problem.n[0] += (kind == WHORL_DCT1) - (kind == WHORL_DST1);
            whorl_plan *plan = plan_of(problem);
            if (whorl_table_bytes(plan) == 0 || whorl_table_bytes(plan) >= bytes_of(problem) / 10)
                fail_msg("kind %d of length %lld has %zu bytes of tables", kind, (long long)problem.n[0],
                         whorl_table_bytes(plan));
            whorl_plan_destroy(plan);
            whorl_cache_clear();
        }
    }
}

static void steps_around_a_long_transform_add_no_long_tables(void **state) {
    enum { N = 1 << 24 };
    static const whorl_problem problems[] = {
        {.n = {N}, .in_n = {N / 2}},
        {.n = {N}, .out_n = {5000001}},
        {.kind = WHORL_RDFT, .n = {N}, .in_n = {10000001}},
        {.n = {14348907}, .shift_out = {true}},
        {.kind = WHORL_DCT1, .n = {N + 1}, .norm = WHORL_ORTHO},
        {.kind = WHORL_DCT2, .n = {N}, .shift_in = {true}, .out_n = {700001}},
    };
    for (int i = 0; i < LENGTH(problems); i++) {
        whorl_plan *plan = plan_of(problems[i]);
        assert_in_range(whorl_table_bytes(plan), 1, bytes_of(problems[i]) / 25);
        whorl_plan_destroy(plan);
    }
}

static whorl_plan *plan_within(whorl_problem problem, size_t limit) {
    problem.in_place = true;
    problem.memory_limit = limit;
    whorl_plan *plan = plan_of(problem);
    assert_in_range(whorl_table_bytes(plan) + whorl_workspace_bytes(plan), 0, limit);
    return plan;
}

static void in_place_a_tenth_more_is_enough(void **state) {
    for (int i = 0; i < LENGTH(smooth_lengths); i++) {
        for (whorl_kind kind = WHORL_DFT; kind <= (smooth_lengths[i] % 2 ? WHORL_IDFT : WHORL_DST4); kind++) {
            if (kind == WHORL_DCT1 || kind == WHORL_DST1) continue;
            whorl_problem problem = {.kind = kind,
                                     .n = {smooth_lengths[i]},
                                     .type = (whorl_type)random_below(2),
                                     .threads = 1 + (int)random_below(4)};
            whorl_plan_destroy(plan_within(problem, bytes_of(problem) / 10));
        }
    }
    static const whorl_problem tight[] = {
        {.kind = WHORL_RDFT, .n = {1179360}, .type = WHORL_F32},
        {.kind = WHORL_DCT2, .n = {1297296}, .type = WHORL_F32},
        {.kind = WHORL_DCT3, .n = {1496880}, .type = WHORL_F32},
        {.kind = WHORL_DST4, .n = {1769040}, .type = WHORL_F32},
        {.kind = WHORL_DCT2, .n = {1 << 22}, .norm = WHORL_ORTHO},
        {.kind = WHORL_DCT3, .n = {1 << 22}, .norm = WHORL_ORTHO},
        {.n = {524288, 2}},
        {.n = {32768, 32}},
        {.kind = WHORL_RDFT, .n = {65536, 16}},
        {.kind = WHORL_DCT2, .n = {65536, 16}},
        {.kind = WHORL_DST1, .n = {1023, 1079}},
    };
    for (int i = 0; i < LENGTH(tight); i++)
        whorl_plan_destroy(
            plan_within(tight[i], bytes_of(tight[i]) * (size_t)(tight[i].n[1] ? tight[i].n[1] : 1) / 10));
    whorl_plan_destroy(
        plan_within((whorl_problem){.kind = WHORL_DCT2, .n = {1000, 1100}}, 1000 * 1100 * sizeof(double) / 10));
    whorl_plan_destroy(
        plan_within((whorl_problem){.kind = WHORL_IRDFT, .n = {99, 105, 111}}, 99 * 105 * 111 * sizeof(double) / 10));
}

static void a_plan_under_a_limit_is_right(void **state) {
    for (int i = 0; i < 4; i++) {
        whorl_problem problem = {.n = {smooth_lengths[i]}};
        whorl_plan *plan = plan_within(problem, bytes_of(problem) / (i ? 10 : 40));
        assert_true(shifts_an_impulse(plan, problem.n[0]));
        whorl_plan_destroy(plan);
    }
}

TERMS_TEST(a_real_plan_under_a_limit_agrees_with_a_free_one) {
    enum { N = 2 * 3 * 3 * 5 * 5 * 7 * 7 * 16, REALS = N + 2 };
    double *x = NEW(t->context, double, REALS), *y = NEW(t->context, double, REALS);
    for (whorl_kind kind = WHORL_RDFT; kind <= WHORL_DST4; kind++) {
        if (kind == WHORL_DCT1 || kind == WHORL_DST1) continue;
        for (int i = 0; i < REALS; i++) x[i] = y[i] = random_real();
        whorl_problem problem = {.kind = kind, .n = {N}, .in_place = true, .threads = 2};
        whorl_plan *unlimited = plan_of(problem), *limited = plan_within(problem, bytes_of(problem) / 5);
        whorl_execute(unlimited, x, x);
        whorl_execute(limited, y, y);
        for (int i = 0; i < N; i++) assert_true(fabs(x[i] - y[i]) < 1e-14 * sqrt(N));
        whorl_plan_destroy(unlimited);
        whorl_plan_destroy(limited);
    }
}

TERMS_TEST(long_columns_under_a_limit_agree_with_free_ones) {
    enum { N = 1 << 18, COLUMNS = 3, REALS = 2 * N * COLUMNS };
    double *x = NEW(t->context, double, REALS), *y = NEW(t->context, double, REALS);
    for (int i = 0; i < REALS; i++) x[i] = y[i] = random_real();
    whorl_problem problem = {.n = {N, COLUMNS}, .in_place = true};
    whorl_plan *unlimited = plan_of(problem), *limited = plan_within(problem, REALS * sizeof(double) / 10);
    whorl_execute(unlimited, x, x);
    whorl_execute(limited, y, y);
    for (int i = 0; i < REALS; i++) assert_true(fabs(x[i] - y[i]) < 1e-14 * sqrt(REALS));
    whorl_plan_destroy(unlimited);
    whorl_plan_destroy(limited);
}

static void a_limit_that_the_usual_plan_meets_changes_nothing(void **state) {
    static const whorl_problem problems[] = {
        {.kind = WHORL_IRDFT, .n = {64}}, {.kind = WHORL_DHT, .n = {1264}}, {.kind = WHORL_DCT2, .n = {1 << 20}}};
    for (int i = 0; i < LENGTH(problems); i++) {
        whorl_problem problem = problems[i];
        whorl_plan *usual = plan_of(problem);
        problem.memory_limit = whorl_table_bytes(usual) + whorl_workspace_bytes(usual);
        whorl_plan *limited = plan_of(problem);
        assert_string_equal(whorl_plan_formula(limited), whorl_plan_formula(usual));
        whorl_plan_destroy(usual);
        whorl_plan_destroy(limited);
    }
}

static void a_limit_that_cannot_be_met_is_named(void **state) {
    whorl_plan *plan = NULL;
    whorl_error error;
    assert_int_equal(whorl_plan_create(&plan, &(whorl_problem){.n = {10007}, .memory_limit = 1000}, &error),
                     WHORL_NO_MEMORY);
    assert_null(plan);
    assert_non_null(strstr(error.message, "the memory limit is 1000"));
}

/* Rows that go past the caches, and columns that become rows, at each alignment. */
TERMS_TEST(a_large_batch_is_its_transforms_one_by_one) {
    enum { N = 96, COUNT = 24002, REALS = 2 * N * COUNT };
    double *x = arena_allocate_pages(t->context, REALS * sizeof *x),
           *y = arena_allocate_pages(t->context, (REALS + 8) * sizeof *y), one[2 * N];
    for (int i = 0; i < REALS; i++) x[i] = random_real();
    for (int64_t stride = 1; stride <= COUNT; stride *= COUNT) {
        int64_t distance = stride == 1 ? N : 1;
        whorl_plan *all =
            plan_of((whorl_problem){.n = {N}, .batch = {COUNT}, .in_stride = {stride}, .in_distance = {distance}});
        whorl_plan *single = plan_of((whorl_problem){.n = {N}, .in_stride = {stride}});
        for (int offset = 0; offset <= 2; offset++) {
            memset(y, 0, (REALS + 8) * sizeof *y);
            whorl_execute(all, x, y + offset);
            for (int64_t row = COUNT - 1; row >= 0; row -= 37) {
                whorl_execute(single, x + 2 * row * distance, one);
                for (int i = 0; i < 2 * N; i++) assert_true(fabs(y[offset + row * 2 * N + i] - one[i]) < 1e-14);
            }
        }
        whorl_plan_destroy(all);
        whorl_plan_destroy(single);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_stay_under_a_tenth_of_the_data),
        cmocka_unit_test(steps_around_a_long_transform_add_no_long_tables),
        cmocka_unit_test(in_place_a_tenth_more_is_enough),
        cmocka_unit_test(a_plan_under_a_limit_is_right),
        cmocka_unit_test(a_real_plan_under_a_limit_agrees_with_a_free_one),
        cmocka_unit_test(long_columns_under_a_limit_agree_with_free_ones),
        cmocka_unit_test(a_limit_that_the_usual_plan_meets_changes_nothing),
        cmocka_unit_test(a_limit_that_cannot_be_met_is_named),
        cmocka_unit_test(a_large_batch_is_its_transforms_one_by_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
