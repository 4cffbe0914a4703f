/* An OpenMP program on FFTW's _omp library. It prints how many threads it has, and transforms in a child too. */
#include <dirent.h>
#include <fftw3.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 1 << 18 };

static int is_right(fftw_plan plan, fftw_complex *x) {
    for (int i = 0; i < N; i++) x[i][0] = x[i][1] = i == 0;
    fftw_execute(plan);
    return x[N - 1][0] > 0.999 && x[N - 1][0] < 1.001;
}

static int thread_count(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = 0, status = 0;
    for (const struct dirent *task = NULL; tasks && (task = readdir(tasks)) != NULL;) count += task->d_name[0] != '.';
    if (tasks) status = closedir(tasks);
    return status ? 0 : count;
}

int main(void) {
    static fftw_complex x[N];
    fftw_plan_with_nthreads(omp_get_max_threads());
    fftw_plan plan = fftw_plan_dft_1d(N, x, x, FFTW_FORWARD, FFTW_ESTIMATE);
    int status = 0, total = is_right(plan, x);
#pragma omp parallel reduction(+ : total)
    total++;
    if (total != 1 + omp_get_max_threads()) return 1;
    if (fork() == 0) _exit(!is_right(plan, x));
    printf("%d\n", thread_count());
    return wait(&status) < 0 || status != 0;
}
