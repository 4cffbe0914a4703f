/* Threads, forks and small stacks. CI also runs this under ThreadSanitizer. */
#include "support.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 12, SMALL_STACK_BYTES = 64 * 1024 };

static atomic_int failures;
static atomic_bool stopping;

static void plan_and_check(int64_t n, whorl_effort effort) {
    whorl_plan *plan = NULL;
    failures += whorl_plan_create(
                    &plan, &(whorl_problem){.n = {n}, .in_place = true, .effort = effort, .time_limit = 0.01}, NULL) ||
                !shifts_an_impulse(plan, n);
    whorl_plan_destroy(plan);
}

static void run_threads(void *(*work)(void *), void *argument, int count, size_t stack_bytes) {
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_bytes) assert_int_equal(pthread_attr_setstacksize(&attributes, stack_bytes), 0);
    for (int i = 0; i < count; i++) assert_int_equal(pthread_create(&threads[i], &attributes, work, argument), 0);
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
    pthread_attr_destroy(&attributes);
    assert_int_equal(failures, 0);
}

static void *plan_many(void *unused) {
    static atomic_int seeds;
    random_seed((uint64_t)seeds++);
    for (int i = 0; i < 40; i++) {
        plan_and_check(2 + 100 * random_below(30), WHORL_ESTIMATE);
        if (random_below(20) == 0) whorl_cache_clear();
    }
    return NULL;
}

static void threads_plan_execute_and_destroy_at_once(void **state) { run_threads(plan_many, NULL, THREADS, 0); }

static void *execute_shared(void *plan) {
    for (int i = 0; i < 30; i++) failures += !shifts_an_impulse(plan, 10007);
    return NULL;
}

static void threads_share_one_plan(void **state) {
    whorl_plan *plan = plan_of((whorl_problem){.n = {10007}, .in_place = true});
    run_threads(execute_shared, plan, THREADS, 0);
    whorl_plan_destroy(plan);
}

static void *plan_awkward_lengths(void *unused) {
    static const int64_t lengths[] = {960, 4757, 10007, 65537, 9413 * 11, 1 << 20};
    for (int i = 0; i < LENGTH(lengths); i++) plan_and_check(lengths[i], i % 2 ? WHORL_MEASURE : WHORL_ESTIMATE);
    char nested[2000];
    int used = 0;
    for (int i = 0; i < 150; i++) used += sprintf(nested + used, "dsum(I(1),");
    used += sprintf(nested + used, "DFT(97)");
    memcpy((char *)memset(nested + used, ')', 150) + 150, "", 1);
    const whorl_problem deep[] = {
        {.formula = nested},
        {.n = {2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3}},
        {.kinds = {WHORL_DST1, WHORL_DFT, WHORL_IRDFT}, .n = {262, 263, 2 * 263}, .batch = {2}, .norm = WHORL_ORTHO}};
    for (int i = 0; i < LENGTH(deep); i++) {
        whorl_plan *plan = NULL;
        failures += whorl_plan_create(&plan, &deep[i], NULL) != WHORL_OK;
        whorl_plan_destroy(plan);
    }
    return NULL;
}

static void a_small_stack_is_enough(void **state) {
#ifdef WHORL_SANITIZED
    skip(); /* sanitizers enlarge every frame */
#endif
    run_threads(plan_awkward_lengths, NULL, 1, SMALL_STACK_BYTES);
}

static void *keep_busy(void *unused) {
    while (!stopping) plan_and_check(4096, WHORL_ESTIMATE);
    return NULL;
}

static void a_fork_amid_transforms_leaves_both_working(void **state) {
#ifdef WHORL_SANITIZED
    skip(); /* their allocators can deadlock in the child */
#endif
    pthread_t busy[2];
    for (int i = 0; i < 2; i++) pthread_create(&busy[i], NULL, keep_busy, NULL);
    for (int i = 0; i < 30; i++) {
        pid_t child = fork();
        if (child == 0) alarm(60);
        plan_and_check(4096, WHORL_ESTIMATE);
        plan_and_check(500 + 2 * i + (child == 0), WHORL_ESTIMATE);
        if (child == 0) _exit(failures != 0);
        int status = -1;
        waitpid(child, &status, 0);
        failures += status != 0;
    }
    stopping = true;
    for (int i = 0; i < 2; i++) pthread_join(busy[i], NULL);
    assert_int_equal(failures, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_plan_execute_and_destroy_at_once),
        cmocka_unit_test(threads_share_one_plan),
        cmocka_unit_test(a_small_stack_is_enough),
        cmocka_unit_test(a_fork_amid_transforms_leaves_both_working),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
