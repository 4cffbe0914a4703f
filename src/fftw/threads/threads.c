/* The functions of the _threads and _omp libraries. */
#include "threads.h"

#include "../layer.h"

typedef struct {
    whorl_task *task;
    void *argument;
    int index;
} Job;

static _Atomic(FFTW(parallel_loop_func)) host_loop;

static void *do_job(char *bytes) {
    const Job *job = (const Job *)(void *)bytes;
    job->task(job->argument, job->index);
    return NULL;
}

static void run_in_host(whorl_task *task, void *argument, int count, void *data) {
    Job jobs[count];
    for (int i = 0; i < count; i++) jobs[i] = (Job){task, argument, i};
    host_loop(do_job, (char *)jobs, sizeof *jobs, count, data);
}

int FFTW(init_threads)(void) { return 1; }
void FFTW(make_planner_thread_safe)(void) {} /* it always is */
void FFTW(plan_with_nthreads)(int count) { FFTW(whorl_threads) = count > 1 ? count : 1; }
int FFTW(planner_nthreads)(void) { return FFTW(whorl_threads); }
void FFTW(cleanup_threads)(void) { FFTW(cleanup)(); }

void FFTW(threads_set_callback)(FFTW(parallel_loop_func) loop, void *data) {
    if (loop) host_loop = loop; /* a transform may be on its way to it */
    whorl_set_parallel_for(loop ? run_in_host : usual_host, data);
}

__attribute__((destructor)) static void drop_callback(void) {
    if (host_loop) whorl_set_parallel_for(usual_host, NULL);
}

SUBROUTINE(init_threads, int *is_ready) { *is_ready = FFTW(init_threads)(); }
SUBROUTINE(plan_with_nthreads, const int *count) { FFTW(plan_with_nthreads)(*count); }
SUBROUTINE(planner_nthreads, int *count) { *count = FFTW(planner_nthreads)(); }
SUBROUTINE(cleanup_threads, void) { FFTW(cleanup_threads)(); }
