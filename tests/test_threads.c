/* Threads, forks and small stacks. CI also runs this under ThreadSanitizer. */
#include "process.h"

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

static void plan_and_check(int64_t n, whorl_effort effort, int threads) {
    whorl_problem problem = dft_in_shares(n, threads);
    problem.effort = effort;
    problem.time_limit = 0.01;
    whorl_plan *plan = NULL;
    failures += whorl_plan_create(&plan, &problem, NULL) || !shifts_an_impulse(plan, n);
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
    for (int i = 0, rounds = test_rounds(40); i < rounds; i++) {
        plan_and_check(2 + 100 * random_below(30), i == rounds / 2 ? WHORL_MEASURE : WHORL_ESTIMATE, 1 + i % 3);
        if (random_below(20) == 0) whorl_cache_clear();
    }
    return NULL;
}

static void threads_plan_execute_and_destroy_at_once(void **state) { run_threads(plan_many, NULL, THREADS, 0); }

static void *execute_shared(void *plan) {
    for (int i = 0; i < test_rounds(30); i++) failures += !shifts_an_impulse(plan, 10007);
    return NULL;
}

static void threads_share_one_plan(void **state) {
    for (int threads = 1; threads <= 2; threads++) {
        whorl_plan *plan = plan_of(dft_in_shares(10007, threads));
        run_threads(execute_shared, plan, THREADS, 0);
        whorl_plan_destroy(plan);
    }
}

static void *plan_awkward_lengths(void *unused) {
    static const int64_t lengths[] = {960, 4757, 10007, 65537, 9413 * 11, 1 << 20};
    for (int i = 0; i < LENGTH(lengths); i++)
        for (int threads = 1; threads <= 1024; threads *= 32)
            plan_and_check(lengths[i], i % 2 ? WHORL_MEASURE : WHORL_ESTIMATE, threads);
    char nested[2000];
    int used = 0;
    for (int i = 0; i < 150; i++) used += sprintf(nested + used, "dsum(I(1),");
    used += sprintf(nested + used, "DFT(97)");
    memcpy((char *)memset(nested + used, ')', 150) + 150, "", 1);
    const whorl_problem deep[] = {
        {.formula = nested},
        {.n = {2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3}},
        {.kinds = {WHORL_DST1, WHORL_DFT, WHORL_IRDFT}, .n = {262, 263, 2 * 263}, .batch = {2}, .norm = WHORL_ORTHO}};
    for (int i = 0; i < 2 * LENGTH(deep); i++) {
        whorl_problem problem = deep[i / 2];
        problem.threads = i % 2 ? 4 : 1;
        whorl_plan *plan = NULL;
        failures += whorl_plan_create(&plan, &problem, NULL) != WHORL_OK;
        whorl_plan_destroy(plan);
    }
    return NULL;
}

static void a_small_stack_is_enough(void **state) {
#ifdef WHORL_SANITIZED
    skip(); /* sanitizers enlarge every frame */
#endif
    size_t least = (size_t)sysconf(_SC_THREAD_STACK_MIN); /* 128 KiB on Arm */
    run_threads(plan_awkward_lengths, NULL, 1, least > SMALL_STACK_BYTES ? least : SMALL_STACK_BYTES);
}

static void *keep_busy(void *unused) {
    for (int i = 0; !stopping; i++) plan_and_check(4096, WHORL_ESTIMATE, 1 + i % 2);
    return NULL;
}

static void a_fork_amid_transforms_leaves_both_working(void **state) {
#ifdef WHORL_SANITIZED
    skip(); /* their allocators can deadlock in the child */
#elif defined(WHORL_EMULATED)
    skip(); /* qemu can abort when the child starts a thread */
#endif
    pthread_t busy[2];
    for (int i = 0; i < 2; i++) pthread_create(&busy[i], NULL, keep_busy, NULL);
    for (int i = 0; i < 30; i++) {
        pid_t child = fork();
        if (child == 0) alarm(60);
        plan_and_check(4096, WHORL_ESTIMATE, 1 + i % 2);
        plan_and_check(500 + 2 * i + (child == 0), WHORL_ESTIMATE, 1 + i % 3);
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
