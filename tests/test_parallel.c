/* Plans for several threads. CI also runs this under ThreadSanitizer. */
#include "support.h"

#include "base/integers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REALS = 1 << 19, BYTES = REALS * sizeof(double), LINE_BYTES = 64, LINES = BYTES / LINE_BYTES };

static const int thread_counts[] = {2, 3, 7, 64};
static _Alignas(LINE_BYTES) double input[REALS], output[REALS], expected[REALS];

static whorl_plan *plan_on(whorl_problem problem, int threads) {
    problem.threads = threads;
    problem.exact_threads = true;
    return plan_of(problem);
}

static int fill_input(void **state) {
    for (int i = 0; i < REALS; i++) input[i] = random_real();
    return 0;
}

static void run_once(whorl_problem problem, int threads, double *out) {
    whorl_plan *plan = plan_on(problem, threads);
    memcpy(out, input, BYTES);
    assert_int_equal(whorl_execute(plan, problem.in_place ? out : input, out), WHORL_OK);
    whorl_plan_destroy(plan);
}

static void every_thread_count_gives_the_same_bits(void **state) {
    static const whorl_problem problems[] = {
        {.n = {16}},
        {.n = {65536}},
        {.n = {10007}, .in_place = true},
        {.n = {44100}, .in_place = true},
        {.n = {100}, .batch = {333}},
        {.n = {30, 31, 32}, .in_place = true},
        {.kinds = {WHORL_DFT, WHORL_RDFT}, .n = {200, 300}, .in_place = true},
        {.kinds = {WHORL_DCT2, WHORL_DST1}, .n = {120, 127}},
    };
    for (int p = 0; p < LENGTH(problems); p++) {
        run_once(problems[p], 1, expected);
        for (int i = 0; i < LENGTH(thread_counts); i++) {
            run_once(problems[p], thread_counts[i], output);
            assert_int_equal(memcmp((const char *)output, (const char *)expected, BYTES), 0);
        }
    }
}

/* A host that runs one task at a time, and sees which lines of the output each one changes. */
static void watch_lines(whorl_task *task, void *argument, int count, void *phases_that_wrote) {
    static bool written[LINES];
    memset(written, 0, sizeof written);
    int64_t total = 0, most = 0;
    for (int i = 0; i < count; i++) {
        memcpy(expected, output, BYTES);
        task(argument, i);
        int64_t changed = 0;
        for (int64_t line = 0; line < LINES; line++) {
            if (!memcmp((char *)output + line * LINE_BYTES, (char *)expected + line * LINE_BYTES, LINE_BYTES)) continue;
            assert_false(written[line]);
            written[line] = true;
            changed++;
        }
        total += changed;
        most = max64(most, changed);
    }
    assert_in_range(most * count, total, total + total / 4);
    *(int *)phases_that_wrote += total > 0;
}

static void check_shares(whorl_problem problem, int threads) {
    int phases_that_wrote = 0;
    whorl_set_parallel_for(watch_lines, &phases_that_wrote);
    run_once(problem, threads, output);
    whorl_set_parallel_for(NULL, NULL);
    assert_true(phases_that_wrote > 0);
}

static void shares_are_even_and_write_lines_of_their_own(void **state) {
    static const whorl_problem problems[] = {
        {.n = {15}, .batch = {4096}},
        {.n = {256}, .batch = {1000}},
        {.n = {65536}},
        {.n = {262144}},
        {.n = {256, 256}},
        {.n = {65536}, .batch = {2}},
        {.n = {4, 128, 256}},
        {.n = {262144}, .in_place = true},
    };
    for (int p = 0; p < LENGTH(problems); p++)
        for (int i = 0; i < LENGTH(thread_counts); i++) check_shares(problems[p], thread_counts[i]);
}

static void a_small_transform_stays_on_one_thread(void **state) {
    whorl_plan *plan = plan_of((whorl_problem){.n = {256}, .threads = 8});
    assert_null(strstr(whorl_plan_formula(plan), "par("));
    whorl_plan_destroy(plan);
}

static void impossible_counts_are_refused(void **state) {
    whorl_plan *plan = NULL;
    assert_int_equal(whorl_plan_create(&plan, &(whorl_problem){.n = {8}, .threads = -1}, NULL), WHORL_INVALID);
    assert_int_equal(whorl_plan_create(&plan, &(whorl_problem){.n = {8}, .threads = 1025, .exact_threads = true}, NULL),
                     WHORL_INVALID);
}

enum { SHARED_LENGTH = 16384 };
static atomic_int failures;

static void *execute_often(void *plan) {
    for (int i = 0; i < 50; i++) failures += !shifts_an_impulse(plan, SHARED_LENGTH);
    return NULL;
}

static void callers_share_the_workers_and_a_fork_gets_its_own(void **state) {
    whorl_plan *plan = plan_on((whorl_problem){.n = {SHARED_LENGTH}, .in_place = true}, 3);
    pthread_t callers[3];
    for (int i = 0; i < LENGTH(callers); i++)
        assert_int_equal(pthread_create(&callers[i], NULL, execute_often, plan), 0);
#ifndef WHORL_SANITIZED /* their allocators can deadlock in the child */
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(!shifts_an_impulse(plan, SHARED_LENGTH));
        }
        int status = -1;
        waitpid(child, &status, 0);
        failures += status != 0;
    }
#endif
    for (int i = 0; i < LENGTH(callers); i++) pthread_join(callers[i], NULL);
    whorl_plan_destroy(plan);
    assert_int_equal(failures, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_count_gives_the_same_bits),
        cmocka_unit_test(shares_are_even_and_write_lines_of_their_own),
        cmocka_unit_test(a_small_transform_stays_on_one_thread),
        cmocka_unit_test(impossible_counts_are_refused),
        cmocka_unit_test(callers_share_the_workers_and_a_fork_gets_its_own),
    };
    return cmocka_run_group_tests(tests, fill_input, NULL);
}
