/* The _omp library shares the program's OpenMP threads, which would otherwise spin against Whorl's. */
#include "threads.h"

#include <pthread.h>

/* OpenMP's threads do not survive a fork, and it would wait for them for ever. */
static bool is_in_child;

static void note_fork(void) { is_in_child = true; }

static void run_in_openmp(whorl_task *task, void *argument, int count, void *data) {
    if (is_in_child) {
        for (int i = 0; i < count; i++) task(argument, i);
        return;
    }
#pragma omp parallel for schedule(static)
    for (int i = 0; i < count; i++) task(argument, i);
}

whorl_parallel_for *const usual_host = run_in_openmp;

__attribute__((constructor)) static void become_host(void) {
    pthread_atfork(NULL, NULL, note_fork);
    whorl_set_parallel_for(usual_host, NULL);
}
