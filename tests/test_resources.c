/* Memory, mappings and threads: refused, counted and bounded. The linker sends the library's calls through the wrappers
 * here. */
#include "process.h"

#include "machine/processors.h"
#include "plan/plan.h"
#include "run/scratch.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int64_t allocations, refused_allocation = -1, mappings;
static bool refuses_code, refuses_threads, saw_writable_code;

static bool refuses(void) { return allocations++ == refused_allocation; }

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_malloc(size_t bytes);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
void *__real_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset);
int __real_munmap(void *address, size_t bytes);
int __real_mprotect(void *address, size_t bytes, int protection);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument);

void *__wrap_malloc(size_t bytes) { return refuses() ? NULL : __real_malloc(bytes); }

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes) {
    return refuses() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
}

void *__wrap_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset) {
    saw_writable_code |= protection & PROT_EXEC && protection & PROT_WRITE;
    if (refuses()) return MAP_FAILED;
    mappings++;
    return __real_mmap(address, bytes, protection, flags, file, offset);
}

int __wrap_munmap(void *address, size_t bytes) {
    mappings--;
    return __real_munmap(address, bytes);
}

int __wrap_mprotect(void *address, size_t bytes, int protection) {
    saw_writable_code |= protection & PROT_EXEC && protection & PROT_WRITE;
    errno = EACCES;
    return refuses_code && protection & PROT_EXEC ? -1 : __real_mprotect(address, bytes, protection);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
    return refuses() || refuses_threads ? EAGAIN : __real_pthread_create(thread, attributes, body, argument);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* 0 under a sanitizer, whose leak checker then does this job. */
static int64_t heap_bytes(void) { return (int64_t)(mallinfo2().uordblks + mallinfo2().hblkhd); }

/* malloc's own caches count as in use. */
enum { HEAP_SLACK = 32 * 1024 };

/* Before any other test, which would leave workers running. */
static void threaded_plans_run_where_threads_are_refused(void **state) {
    refuses_threads = true;
    whorl_plan *plan = plan_of(dft_in_shares(8192, 2)), *deep = NULL;
    allocations = 0;
    assert_true(shifts_an_impulse(plan, 8192));
    assert_int_equal(allocations, 0); /* it does not try again and again */
    assert_int_equal(worker_count(), 0);
    assert_int_equal(whorl_plan_create(&deep, &(whorl_problem){.formula = "DFT(8)"}, NULL), WHORL_NO_MEMORY);
    refuses_threads = false;
    whorl_plan_destroy(plan_of(dft_in_shares(4096, 2)));
    assert_int_equal(worker_count(), usable_processors() > 1);
    whorl_plan_destroy(plan);
    whorl_cache_clear();
}

static void each_allocation_may_fail(void **state) {
    static const struct {
        int64_t n;
        int threads;
    } cases[] = {{60, 1}, {10007, 1}, {4096, 3}};
    int64_t heap = heap_bytes();
    for (int i = 0; i < 2 * LENGTH(cases); i++) {
        whorl_problem problem = dft_in_shares(cases[i / 2].n, cases[i / 2].threads);
        problem.effort = i % 2 ? WHORL_MEASURE : WHORL_ESTIMATE;
        problem.time_limit = 0.02;
        for (int64_t turn = 0, made = 1; turn < made && turn < 150; turn++) {
            whorl_plan *plan = NULL;
            whorl_error error;
            allocations = 0;
            refused_allocation = turn;
            whorl_status status = whorl_plan_create(&plan, &problem, &error);
            made = allocations + (status != WHORL_OK);
            refused_allocation = -1;
            if (status == WHORL_OK)
                assert_true(shifts_an_impulse(plan, problem.n[0]));
            else
                assert_true(status == WHORL_NO_MEMORY && !plan && strstr(error.message, "out of memory"));
            whorl_plan_destroy(plan);
            whorl_cache_clear();
            assert_int_equal(mappings, 0);
        }
    }
    assert_true(heap_bytes() < heap + HEAP_SLACK);
}

static void check_execution_does_not_allocate(int threads) {
    whorl_plan *plan = plan_of(dft_in_shares(8192, threads));
    void *array = calloc(8192, sizeof(double[2])), *workspace = calloc(1, whorl_workspace_bytes(plan));
    assert_true(whorl_workspace_bytes(plan) > 16384);
    allocations = 0;
    assert_int_equal(whorl_execute_with(plan, array, array, workspace), WHORL_OK);
    assert_int_equal(whorl_execute(plan, array, array), WHORL_OK);
    assert_int_equal(allocations, 0);
    assert_int_equal(whorl_execute_with(plan, array, array, NULL), WHORL_INVALID);
    free(array);
    free(workspace);
    whorl_plan_destroy(plan);
}

static void execution_does_not_allocate(void **state) {
    check_execution_does_not_allocate(1);
    check_execution_does_not_allocate(64);
}

static void the_interpreter_runs_where_code_is_refused(void **state) {
    for (int threads = 1; threads <= 3; threads++) {
        whorl_cache_clear();
        refuses_code = true;
        whorl_plan *plan = plan_of(dft_in_shares(1031, threads));
        refuses_code = false;
        assert_null(plan->executable.code);
        assert_true(shifts_an_impulse(plan, 1031));
        whorl_plan_destroy(plan);
    }
    whorl_cache_clear();
    assert_int_equal(mappings, 0);
    assert_false(saw_writable_code);
}

static int touched_pages(void *start, size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), count = (bytes + page - 1) / page;
    unsigned char *resident = calloc(count, 1);
    assert_int_equal(mincore(start, bytes, resident), 0);
    int touched = 0;
    for (size_t i = 0; i < count; i++) touched += resident[i] & 1;
    free(resident);
    return touched;
}

static void the_pool_lends_untouched_pages(void **state) {
    whorl_cache_clear();
    for (size_t bytes = 4 << 20; bytes < 64 << 20; bytes *= 3) {
        assert_true(scratch_reserve(bytes));
        char *reserved = scratch_borrow(bytes), *added = scratch_borrow(bytes);
        assert_int_equal(touched_pages(reserved, bytes) + touched_pages(added, bytes), 0);
        reserved[0] = reserved[bytes - 1] = 1;
        assert_true(touched_pages(reserved, bytes) >= 2);
        scratch_return(reserved);
        scratch_return(added);
        scratch_unreserve(bytes);
    }
    assert_int_equal(mappings, 0);
}

typedef struct {
    void *workspace;
    size_t bytes;
    int touched, tasks_that_touched;
} Touches;

static void watch_touches(whorl_task *task, void *argument, int count, void *data) {
    Touches *t = data;
    for (int i = 0; i < count; i++) {
        int before = touched_pages(t->workspace, t->bytes);
        assert_int_equal(before, t->touched);
        task(argument, i);
        t->touched = touched_pages(t->workspace, t->bytes);
        t->tasks_that_touched += t->touched > before;
    }
}

static void each_task_is_the_first_to_touch_its_scratch(void **state) {
    enum { N = 4096, TASKS = 4 };
    whorl_problem problem = dft_in_shares(N, TASKS);
    problem.batch[0] = 4 * TASKS;
    whorl_plan *plan = plan_of(problem);
    size_t bytes = whorl_workspace_bytes(plan);
    Guarded workspace = guarded_create(bytes, false);
    madvise(workspace.bytes, bytes, MADV_NOHUGEPAGE);
    Touches touches = {workspace.bytes, bytes};
    void *array = calloc(4 * TASKS * N, sizeof(double[2]));
    whorl_set_parallel_for(watch_touches, &touches);
    whorl_status status = whorl_execute_with(plan, array, array, workspace.bytes);
    whorl_set_parallel_for(NULL, NULL);
    assert_true(status == WHORL_OK && touches.tasks_that_touched >= TASKS);
    free(array);
    guarded_destroy(workspace);
    whorl_plan_destroy(plan);
}

static int count_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    int lines = 0;
    for (int c = 0; (c = getc(maps)) != EOF;) lines += c == '\n';
    fclose(maps);
    return lines;
}

static void many_plans_stay_within_bounds(void **state) {
    enum { ALIVE = 10000, MADE = 100000, CACHED = 4096 };
    static whorl_plan *alive[ALIVE];
    whorl_cache_clear();
    int64_t heap = heap_bytes();
    int before = count_mappings(), descriptors = descriptor_count();
    for (int i = 0; i < MADE; i++) {
        whorl_plan_destroy(alive[i % ALIVE]);
        alive[i % ALIVE] =
            plan_of((whorl_problem){.n = {2}, .scale = i + 1, .threads = i % 7 ? 1 : 2, .exact_threads = true});
        assert_true(mappings <= ALIVE + CACHED);
    }
    assert_true(count_mappings() < before + ALIVE / 4);
    assert_int_equal(descriptor_count(), descriptors);
    assert_true(heap_bytes() < heap + ALIVE * INT64_C(8192));
    for (int i = 0; i < ALIVE; i++) whorl_plan_destroy(alive[i]);
    whorl_cache_clear();
    assert_int_equal(mappings, 0);
    assert_true(heap_bytes() < heap + HEAP_SLACK);
}

static void unloading_the_library_frees_its_cache_and_ends_its_workers(void **state) {
    enum { N = 10007 };
    static double array[2 * N];
    int64_t heap = 0;
    int workers = worker_count(), descriptors = descriptor_count();
    for (int round = 0; round < 10; round++) {
        void *library = dlopen(WHORL_LIBRARY, RTLD_NOW);
        assert_non_null(library);
        __typeof__(&whorl_plan_create_sized) create = NULL;
        __typeof__(&whorl_execute) execute = NULL;
        __typeof__(&whorl_plan_destroy) destroy = NULL;
        *(void **)&create = dlsym(library, "whorl_plan_create_sized");
        *(void **)&execute = dlsym(library, "whorl_execute");
        *(void **)&destroy = dlsym(library, "whorl_plan_destroy");
        whorl_plan *plan = NULL;
        whorl_problem problem = dft_in_shares(N, 2);
        assert_int_equal(create(&plan, &problem, sizeof problem, NULL), WHORL_OK);
        assert_int_equal(worker_count(), workers + (usable_processors() > 1));
        assert_int_equal(execute(plan, array, array), WHORL_OK);
        destroy(plan);
        if (round % 2) EVENTUALLY(awake_worker_count() == 0); /* the other rounds find them spinning */
        dlclose(library);
        assert_null(dlopen(WHORL_LIBRARY, RTLD_NOW | RTLD_NOLOAD));
        EVENTUALLY(worker_count() == workers);
        if (round == 0) heap = heap_bytes();
    }
    assert_true(heap_bytes() < heap + HEAP_SLACK);
    assert_int_equal(descriptor_count(), descriptors);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threaded_plans_run_where_threads_are_refused),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(execution_does_not_allocate),
        cmocka_unit_test(the_interpreter_runs_where_code_is_refused),
        cmocka_unit_test(the_pool_lends_untouched_pages),
        cmocka_unit_test(each_task_is_the_first_to_touch_its_scratch),
        cmocka_unit_test(many_plans_stay_within_bounds),
        cmocka_unit_test(unloading_the_library_frees_its_cache_and_ends_its_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
