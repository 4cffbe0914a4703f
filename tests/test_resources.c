/* Memory and mappings: refused, counted and bounded. The linker sends the library's calls through the wrappers here. */
#include "support.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static int64_t allocations, refused_allocation = -1, mappings;
static bool refuses_code, saw_writable_code;

static bool refuses(void) { return allocations++ == refused_allocation; }

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_malloc(size_t bytes);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
void *__real_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset);
int __real_munmap(void *address, size_t bytes);
int __real_mprotect(void *address, size_t bytes, int protection);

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
/* NOLINTEND(bugprone-reserved-identifier) */

/* 0 under a sanitizer, whose leak checker then does this job. */
static int64_t heap_bytes(void) { return (int64_t)(mallinfo2().uordblks + mallinfo2().hblkhd); }

/* malloc's own caches count as in use. */
enum { HEAP_SLACK = 32 * 1024 };

static void each_allocation_may_fail(void **state) {
    static const int64_t lengths[] = {60, 10007};
    int64_t heap = heap_bytes();
    for (int i = 0; i < 2 * LENGTH(lengths); i++) {
        whorl_problem problem = {.n = {lengths[i / 2]},
                                 .in_place = true,
                                 .effort = i % 2 ? WHORL_MEASURE : WHORL_ESTIMATE,
                                 .time_limit = 0.02};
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

static void execution_does_not_allocate(void **state) {
    whorl_plan *plan = plan_of((whorl_problem){.n = {8192}, .in_place = true});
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

static void the_interpreter_runs_where_code_is_refused(void **state) {
    whorl_cache_clear();
    refuses_code = true;
    whorl_plan *plan = plan_of((whorl_problem){.n = {1031}, .in_place = true});
    refuses_code = false;
    assert_int_equal(mappings, 0);
    assert_true(shifts_an_impulse(plan, 1031));
    whorl_plan_destroy(plan);
    assert_false(saw_writable_code);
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
    enum { ALIVE = 10000, MADE = 100000, CACHED = 256 };
    static whorl_plan *alive[ALIVE];
    whorl_cache_clear();
    int64_t heap = heap_bytes();
    int before = count_mappings();
    for (int i = 0; i < MADE; i++) {
        whorl_plan_destroy(alive[i % ALIVE]);
        alive[i % ALIVE] = plan_of((whorl_problem){.n = {2}, .scale = i + 1});
        assert_true(mappings <= ALIVE + CACHED);
    }
    assert_true(count_mappings() < before + ALIVE / 4);
    assert_true(heap_bytes() < heap + ALIVE * INT64_C(8192));
    for (int i = 0; i < ALIVE; i++) whorl_plan_destroy(alive[i]);
    whorl_cache_clear();
    assert_int_equal(mappings, 0);
    assert_true(heap_bytes() < heap + HEAP_SLACK);
}

static void unloading_the_library_frees_its_cache(void **state) {
    int64_t heap = 0;
    for (int round = 0; round < 10; round++) {
        void *library = dlopen(WHORL_LIBRARY, RTLD_NOW);
        assert_non_null(library);
        __typeof__(&whorl_plan_create_sized) create = NULL;
        __typeof__(&whorl_plan_destroy) destroy = NULL;
        *(void **)&create = dlsym(library, "whorl_plan_create_sized");
        *(void **)&destroy = dlsym(library, "whorl_plan_destroy");
        whorl_plan *plan = NULL;
        assert_int_equal(create(&plan, &(whorl_problem){.n = {10007}}, sizeof(whorl_problem), NULL), WHORL_OK);
        destroy(plan);
        dlclose(library);
        assert_null(dlopen(WHORL_LIBRARY, RTLD_NOW | RTLD_NOLOAD));
        if (round == 0) heap = heap_bytes();
    }
    assert_true(heap_bytes() < heap + HEAP_SLACK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(execution_does_not_allocate),
        cmocka_unit_test(the_interpreter_runs_where_code_is_refused),
        cmocka_unit_test(many_plans_stay_within_bounds),
        cmocka_unit_test(unloading_the_library_frees_its_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
