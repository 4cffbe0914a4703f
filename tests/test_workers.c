/* The worker threads, given tasks directly. CI also runs this under ThreadSanitizer. */
#include "process.h"

#include "base/clock.h"
#include "machine/processors.h"
#include "run/workers.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MOST_TASKS = 9 };

static int start_workers(void **state) {
    workers_prepare(MOST_TASKS);
    return 0;
}

static void need_a_worker(void) {
    if (usable_processors() < 2) skip();
}

static void stay_busy(double seconds) {
    for (double end = seconds_now() + seconds; seconds_now() < end;) continue;
}

/* Plain integers, so that the sanitizer checks the order in both directions. */
typedef struct {
    int runs[MOST_TASKS];
    double seconds[MOST_TASKS];
} Tally;

static void count_run(void *argument, int i) {
    Tally *tally = argument;
    stay_busy(tally->seconds[i]);
    tally->runs[i]++;
}

/* Mostly none, and else near the time after which a waiting thread goes to sleep. */
static double awkward_seconds(void) { return random_below(16) ? 0 : 1e-6 * (double)(180 + random_below(40)); }

static void each_task_runs_once_however_the_threads_meet(void **state) {
    for (int round = 0; round < 5000; round++) {
        int count = (int)random_below(MOST_TASKS + 1);
        Tally tally = {.seconds = {1e-6 * (double)random_below(4), awkward_seconds()}};
        workers_run(count_run, &tally, count);
        for (int i = 0; i < MOST_TASKS; i++) assert_int_equal(tally.runs[i], i < count);
        stay_busy(awkward_seconds());
    }
}

typedef struct {
    void (*action)(void *);
    void *argument;
    atomic_bool has_begun;
} Errand;

/* The caller's task holds it until the other has begun, which therefore only a worker can do. */
static void do_errand(void *argument, int i) {
    Errand *errand = argument;
    if (i == 0) {
        EVENTUALLY(errand->has_begun);
    } else {
        errand->has_begun = true;
        errand->action(errand->argument);
    }
}

static void on_a_worker(void (*action)(void *), void *argument) {
    workers_run(do_errand, &(Errand){action, argument}, 2);
}

static void sleep_and_count(void *count) {
    usleep(3000);
    ++*(int *)count;
}

static void idle_workers_sleep_and_wake_for_the_next_task(void **state) {
    need_a_worker();
    for (int done = 0, round = 1; round <= 20; round++) {
        EVENTUALLY(awake_worker_count() == 0);
        on_a_worker(sleep_and_count, &done);
        assert_int_equal(done, round);
    }
}

static double seconds_on(clockid_t clock) {
    struct timespec used;
    clock_gettime(clock, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static void sleep_long(void *unused) { usleep(400000); }

static void waiting_takes_little_processor_time(void **state) {
    need_a_worker();
    double before = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    on_a_worker(sleep_long, NULL);
    sleep_long(NULL);
    assert_true(seconds_on(CLOCK_PROCESS_CPUTIME_ID) - before < 0.1);
}

static void set_affinity(void *mask) { sched_setaffinity(0, sizeof(cpu_set_t), mask); }

static void move_caller_and_worker(cpu_set_t *mask) {
    set_affinity(mask);
    on_a_worker(set_affinity, mask);
}

/* One that only spun would get as much of the core as the caller. */
static void a_worker_leaves_a_shared_core_to_its_caller(void **state) {
    need_a_worker();
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    move_caller_and_worker(&one);
    double both = -seconds_on(CLOCK_PROCESS_CPUTIME_ID), own = -seconds_on(CLOCK_THREAD_CPUTIME_ID);
    for (int round = 0; round < 10000; round++) workers_run(count_run, &(Tally){.seconds = {20e-6}}, 2);
    both += seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    own += seconds_on(CLOCK_THREAD_CPUTIME_ID);
    move_caller_and_worker(&all);
    assert_true(both - own < own / 2);
}

static void *prepare(void *unused) {
    workers_prepare(MOST_TASKS);
    return NULL;
}

static void prepare_on_another_thread(void *done) {
    pthread_t planner;
    *(bool *)done = pthread_create(&planner, NULL, prepare, NULL) == 0 && pthread_join(planner, NULL) == 0;
}

static void planning_does_not_wait_for_a_running_task(void **state) {
    need_a_worker();
    bool done = false;
    on_a_worker(prepare_on_another_thread, &done);
    assert_true(done);
}

static void read_signal_mask(void *mask) { pthread_sigmask(SIG_BLOCK, NULL, mask); }

static void workers_take_no_signals(void **state) {
    need_a_worker();
    sigset_t workers, own;
    on_a_worker(read_signal_mask, &workers);
    read_signal_mask(&own);
    assert_true(sigismember(&workers, SIGINT) && sigismember(&workers, SIGALRM) && !sigismember(&own, SIGALRM));
}

static void divide_by_three(void *number) { *(volatile double *)number /= 3; }

static void workers_round_as_their_caller_does(void **state) {
    need_a_worker();
    double up = 1, nearest = 1;
    fesetround(FE_UPWARD);
    on_a_worker(divide_by_three, &up);
    fesetround(FE_TONEAREST);
    on_a_worker(divide_by_three, &nearest);
    assert_true(up > nearest && nearest == 1.0 / 3);
}

static void use_a_worker(const void *unused) {
    int done = 0;
    assert_int_equal(worker_count(), 0);
    on_a_worker(sleep_and_count, &done);
    assert_int_equal(done, 1);
}

static void the_child_of_a_fork_gets_workers_of_its_own(void **state) {
#ifdef WHORL_SANITIZED
    skip(); /* ThreadSanitizer allows no threads there */
#endif
    need_a_worker();
    in_child(use_a_worker, NULL);
}

int main(void) {
    alarm(600); /* a lost wake-up is a hang */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_however_the_threads_meet),
        cmocka_unit_test(idle_workers_sleep_and_wake_for_the_next_task),
        cmocka_unit_test(waiting_takes_little_processor_time),
        cmocka_unit_test(a_worker_leaves_a_shared_core_to_its_caller),
        cmocka_unit_test(planning_does_not_wait_for_a_running_task),
        cmocka_unit_test(workers_take_no_signals),
        cmocka_unit_test(workers_round_as_their_caller_does),
        cmocka_unit_test(the_child_of_a_fork_gets_workers_of_its_own),
    };
    return cmocka_run_group_tests(tests, start_workers, NULL);
}
