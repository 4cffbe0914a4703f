#include "process.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANG_SECONDS = 60, NAPS_PER_SECOND = 1000 };

static bool first_line_has(const char *path, const char *text) {
    char line[128] = "";
    FILE *file = fopen(path, "r");
    if (!file) return false; /* the thread has ended */
    bool has = fgets(line, sizeof line, file) && strstr(line, text);
    fclose(file);
    return has;
}

/* text may be NULL, for all. */
static int count_files(const char *pattern, const char *text) {
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    int count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) count += !text || first_line_has(found.gl_pathv[i], text);
    globfree(&found);
    return count;
}

int worker_count(void) { return count_files("/proc/self/task/*/stat", "(whorl-worker)"); }
int awake_worker_count(void) { return count_files("/proc/self/task/*/stat", "(whorl-worker) R"); }
int descriptor_count(void) { return count_files("/proc/self/fd/*", NULL); }

void in_child(void (*body)(const void *), const void *argument) {
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1); /* or it would go on to the parent's other tests */
        alarm(2 * HANG_SECONDS);
        body(argument);
        exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

void nap(int naps_so_far) {
    assert_true(naps_so_far < HANG_SECONDS * NAPS_PER_SECOND);
    usleep(1000000 / NAPS_PER_SECOND);
}

whorl_problem dft_in_shares(int64_t n, int threads) {
    return (whorl_problem){.n = {n}, .in_place = true, .threads = threads, .exact_threads = true};
}
