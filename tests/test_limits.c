/* Affinity masks and cgroups. The linker sends the library's fopen here, where the cgroups' files are mocks in a
 * temporary folder. Each case runs in a child, which has read no limit and started no worker yet. */
#include "process.h"

#include "base/cgroup.h"
#include "run/scratch.h"

#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define GROUPS "/proc/self/cgroup"
#define MOUNT "/sys/fs/cgroup"

enum { N = 1 << 18 };

static char mock_root[32];
static int mocks_opened;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
FILE *__real_fopen(const char *path, const char *mode);

FILE *__wrap_fopen(const char *path, const char *mode) {
    if (!strstr(path, "/cgroup")) return __real_fopen(path, mode);
    char mock[PATH_MAX];
    snprintf(mock, sizeof mock, "%s%s", mock_root, path);
    for (char *slash = mock; *mode == 'w' && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(mock, 0700);
    }
    mocks_opened++;
    return __real_fopen(mock, mode);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void write_mock(const char *path, const char *text) {
    FILE *file = __wrap_fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int make_mock_root(void **state) {
    snprintf(mock_root, sizeof mock_root, "/tmp/whorl-limits-XXXXXX");
    return !mkdtemp(mock_root);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return remove(path);
}

static int remove_mock_root(void **state) { return nftw(mock_root, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

typedef struct {
    int64_t processors, memory_bytes;
    const char *files[7][2];
} Groups;

static void check_groups(const void *argument) {
    const Groups *groups = argument;
    for (int i = 0; i < LENGTH(groups->files) && groups->files[i][0]; i++)
        write_mock(groups->files[i][0], groups->files[i][1]);
    assert_int_equal(cgroup_processors(), groups->processors);
    assert_int_equal(cgroup_memory_bytes(), groups->memory_bytes);
}

static void both_versions_of_cgroups_are_read(void **state) {
    static const Groups cases[] = {
        {INT64_MAX, INT64_MAX},
        {INT64_MAX,
         INT64_MAX,
         {{GROUPS, "0::/\n"}, {MOUNT "/cpu.max", "max 100000\n"}, {MOUNT "/memory.max", "max\n"}}},
        {3,
         5000000000,
         {{GROUPS, "0::/\n"}, {MOUNT "/cpu.max", "250000 100000\n"}, {MOUNT "/memory.max", "5000000000\n"}}},
        /* the least of the ancestors' */
        {2,
         1000,
         {{GROUPS, "0::/a/b:c/d\n"},
          {MOUNT "/a/cpu.max", "100000 50000\n"},
          {MOUNT "/a/b:c/cpu.max", "max 100000\n"},
          {MOUNT "/a/b:c/d/cpu.max", "800000 100000\n"},
          {MOUNT "/a/memory.max", "2000\n"},
          {MOUNT "/a/b:c/memory.max", "1000\n"}}},
        /* version 1, where each controller has a group of its own */
        {4,
         4096,
         {{GROUPS, "5:cpuset:/other\n4:memory:/m\n3:cpuacct,cpu:/job\n1:name=systemd:/other\n0::/\n"},
          {MOUNT "/cpu/cpu.cfs_quota_us", "-1\n"},
          {MOUNT "/cpu/job/cpu.cfs_quota_us", "400000\n"},
          {MOUNT "/cpu/job/cpu.cfs_period_us", "100000\n"},
          {MOUNT "/cpu/other/cpu.cfs_quota_us", "100000\n"},
          {MOUNT "/cpu/other/cpu.cfs_period_us", "100000\n"},
          {MOUNT "/memory/m/memory.limit_in_bytes", "4096\n"}}},
        /* a container, whose own group is mounted as the root */
        {1,
         INT64_MAX,
         {{GROUPS, "2:cpu,cpuacct:/docker/1f\n"},
          {MOUNT "/cpu/cpu.cfs_quota_us", "5000\n"},
          {MOUNT "/cpu/cpu.cfs_period_us", "100000\n"}}},
        /* nonsense */
        {INT64_MAX,
         INT64_MAX,
         {{GROUPS, "\n:\nwords\n0::\n0::/a"},
          {MOUNT "/cpu.max", "100000 0\n"},
          {MOUNT "/a/cpu.max", "100000"},
          {MOUNT "/a/memory.max", ""}}},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        in_child(check_groups, &cases[i]);
        assert_int_equal(remove_mock_root(NULL) || make_mock_root(NULL), 0);
    }
}

static void set_limit(const char *path, const char *text) {
    write_mock(GROUPS, "0::/\n");
    write_mock(path, text);
}

CHILD_TEST(limits_are_read_seldom_but_followed) {
    enum { QUESTIONS = 1000 };
    set_limit(MOUNT "/cpu.max", "300000 100000\n");
    for (int i = 0; i < QUESTIONS; i++) assert_int_equal(cgroup_processors(), 3);
    assert_true(mocks_opened < QUESTIONS / 10);
    set_limit(MOUNT "/cpu.max", "500000 100000\n");
    EVENTUALLY(cgroup_processors() == 5);
}

static bool runs_threaded(whorl_problem problem) {
    whorl_plan *plan = plan_of(problem);
    assert_true(shifts_an_impulse(plan, N));
    bool is_threaded = strstr(whorl_plan_formula(plan), "par(");
    whorl_plan_destroy(plan);
    return is_threaded;
}

static void check_threads_stay_within(int processors) {
    assert_int_equal(runs_threaded((whorl_problem){.n = {N}, .in_place = true, .threads = 1000}), processors > 1);
    assert_true(worker_count() < processors);
    assert_true(runs_threaded(dft_in_shares(N, 64)));
    assert_int_equal(worker_count(), (processors < 64 ? processors : 64) - 1);
}

/* Returns how many it keeps. */
static int keep_processors(int most) {
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    for (int cpu = 0; CPU_COUNT(&allowed) > most; cpu++) CPU_CLR(cpu, &allowed);
    assert_int_equal(sched_setaffinity(0, sizeof allowed, &allowed), 0);
    return CPU_COUNT(&allowed);
}

CHILD_TEST(there_are_no_more_threads_than_cores) { check_threads_stay_within(keep_processors(4)); }

CHILD_TEST(threads_stay_within_the_affinity) { check_threads_stay_within(keep_processors(1)); }

CHILD_TEST(threads_stay_within_the_quota) {
    set_limit(MOUNT "/cpu.max", "100000 100000\n");
    check_threads_stay_within(1);
}

static void run_on_one_core(const void *plan) {
    keep_processors(1);
    assert_true(shifts_an_impulse(plan, N));
    assert_int_equal(worker_count(), 0);
}

CHILD_TEST(a_fork_that_narrows_its_affinity_starts_no_workers) {
    whorl_plan *plan = plan_of(dft_in_shares(N, 2));
    in_child(run_on_one_core, plan);
    whorl_plan_destroy(plan);
}

CHILD_TEST(a_plan_beyond_the_memory_limit_is_refused) {
    set_limit(MOUNT "/memory.max", "100000000\n");
    whorl_plan *plan = NULL;
    assert_int_equal(whorl_plan_create(&plan, &(whorl_problem){.n = {10000019}}, NULL), WHORL_NO_MEMORY);
    assert_false(scratch_reserve(200000000));
    assert_true(scratch_reserve(70000000));
    scratch_unreserve(70000000);
}

#define MOCKED(test) cmocka_unit_test_setup_teardown(test, make_mock_root, remove_mock_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        MOCKED(both_versions_of_cgroups_are_read),
        MOCKED(limits_are_read_seldom_but_followed),
        MOCKED(there_are_no_more_threads_than_cores),
        MOCKED(threads_stay_within_the_affinity),
        MOCKED(threads_stay_within_the_quota),
        MOCKED(a_fork_that_narrows_its_affinity_starts_no_workers),
        MOCKED(a_plan_beyond_the_memory_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
