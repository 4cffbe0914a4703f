/* Threaded plans in a program that uses OpenMP. ThreadSanitizer cannot see that runtime's synchronisation. */
#include "process.h"

#include "machine/processors.h"

#include <stdatomic.h>

enum { N = 16384, SHARES = 3, TEAM = 4 };

static void with_openmp(whorl_task *task, void *argument, int count, void *calls) {
    ++*(atomic_int *)calls;
#pragma omp parallel for num_threads(TEAM)
    for (int i = 0; i < count; i++) task(argument, i);
}

static bool plans_and_transforms(int64_t n) {
    whorl_problem problem = dft_in_shares(n, SHARES);
    whorl_plan *plan = NULL;
    bool is_right = whorl_plan_create(&plan, &problem, NULL) == WHORL_OK && shifts_an_impulse(plan, n);
    whorl_plan_destroy(plan);
    return is_right;
}

static void transform_within_a_region(void) {
    int failures = 0;
#pragma omp parallel for num_threads(TEAM) reduction(+ : failures)
    for (int i = 0; i < 10 * TEAM; i++) failures += !plans_and_transforms(N + i % 2 * 1000);
    assert_int_equal(failures, 0);
}

/* First, while there are no workers. */
static void openmp_may_be_the_host_in_place_of_the_workers(void **state) {
    atomic_int calls = 0;
    whorl_set_parallel_for(with_openmp, &calls);
    assert_true(plans_and_transforms(N));
    assert_true(atomic_exchange(&calls, 0) > 0);
    transform_within_a_region();
    assert_true(calls > 0);
    assert_int_equal(worker_count(), 0);
    whorl_set_parallel_for(NULL, NULL);
    assert_true(plans_and_transforms(N));
    assert_int_equal(worker_count() > 0, usable_processors() > 1);
}

static void the_threads_of_a_region_share_one_set_of_workers(void **state) {
    transform_within_a_region();
    assert_true(worker_count() < SHARES);
    EVENTUALLY(awake_worker_count() == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(openmp_may_be_the_host_in_place_of_the_workers),
        cmocka_unit_test(the_threads_of_a_region_share_one_set_of_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
