/* FFTW's threads functions. They live beside the planner, and the threads library only depends on that. */
#include "layer.h"

typedef void ParallelLoop(void *(*work)(char *), char *jobs, size_t job_bytes, int count, void *data);

typedef struct {
    whorl_task *task;
    void *argument;
    int index;
} Job;

static _Atomic int thread_count = 1;
static ParallelLoop *_Atomic host_loop;

int planner_threads(void) { return thread_count; }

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

WHORL_API int FFTW(init_threads)(void) { return 1; }
WHORL_API void FFTW(make_planner_thread_safe)(void) {} /* it always is */
WHORL_API void FFTW(plan_with_nthreads)(int count) { thread_count = count > 1 ? count : 1; }
WHORL_API int FFTW(planner_nthreads)(void) { return thread_count; }

WHORL_API void FFTW(cleanup_threads)(void) {
    thread_count = 1;
    whorl_cache_clear();
}

WHORL_API void FFTW(threads_set_callback)(ParallelLoop *loop, void *data) {
    host_loop = loop;
    whorl_set_parallel_for(loop ? run_in_host : NULL, data);
}
