/* What planning costs a program that uses FFTW's interface: a first plan at FFTW_MEASURE, and a repeated one.
 *   planning [PROBLEMS [SEED [MOST_POINTS]]] */
#include "base/clock.h"

#include <fftw3.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_RANK = 3, WORST_SHOWN = 5, REPEATS = 1000000 };

typedef struct {
    int kind, rank, n[MOST_RANK], batch;
    double seconds;
} Problem;

static const char *const kinds[] = {"c2c", "r2c", "c2r", "dct2"};

static fftw_plan plan_for(const Problem *p, unsigned flags) {
    static fftw_complex in[1], out[1];
    static const fftw_r2r_kind dct[] = {FFTW_REDFT10, FFTW_REDFT10, FFTW_REDFT10};
    int all = 1;
    for (int i = 0; i < p->rank; i++) all *= p->n[i];
    int half = all / p->n[p->rank - 1] * (p->n[p->rank - 1] / 2 + 1);
    switch (p->kind) {
    case 0: return fftw_plan_many_dft(p->rank, p->n, p->batch, in, NULL, 1, all, out, NULL, 1, all, -1, flags);
    case 1: return fftw_plan_many_dft_r2c(p->rank, p->n, p->batch, *in, NULL, 1, all, out, NULL, 1, half, flags);
    case 2: return fftw_plan_many_dft_c2r(p->rank, p->n, p->batch, in, NULL, 1, half, *out, NULL, 1, all, flags);
    default: return fftw_plan_many_r2r(p->rank, p->n, p->batch, *in, NULL, 1, all, *out, NULL, 1, all, dct, flags);
    }
}

/* Any lengths, so that large prime factors are common. */
static Problem random_problem(double most_points) {
    Problem p = {.kind = (int)(lrand48() % 4), .rank = 1 + (int)(lrand48() % 4) % MOST_RANK, .batch = 1};
    double points = 16 * pow(most_points / 16, drand48());
    if (lrand48() % 4 == 0) points /= p.batch = 2 + (int)(lrand48() % 7);
    for (int i = 0; i < p.rank; i++)
        points /= p.n[i] = (int)ceil(pow(points, (i + 1 < p.rank ? 0.7 + 0.6 * drand48() : 1) / (p.rank - i)));
    return p;
}

static int by_time(const void *a, const void *b) {
    double x = ((const Problem *)a)->seconds, y = ((const Problem *)b)->seconds;
    return (x < y) - (x > y);
}

static void time_first_plans(Problem *problems, int count) {
    for (Problem *p = problems; p < problems + count; p++) {
        double start = seconds_now();
        fftw_destroy_plan(plan_for(p, FFTW_MEASURE));
        p->seconds = seconds_now() - start;
    }
    qsort(problems, (size_t)count, sizeof *problems, by_time);
    printf("  first plan: median %.1f ms; the longest:\n", 1e3 * problems[count / 2].seconds);
    for (const Problem *p = problems; p < problems + count && p < problems + WORST_SHOWN; p++) {
        printf("    %.1f ms, %d of %s", 1e3 * p->seconds, p->batch, kinds[p->kind]);
        for (int i = 0; i < p->rank; i++) printf("%c%d", i ? 'x' : ' ', p->n[i]);
        printf("\n");
    }
}

static void time_repeated_plans(const Problem *problems, int count) {
    double start = seconds_now();
    for (int i = 0; i < REPEATS; i++) fftw_destroy_plan(plan_for(&problems[i % count], FFTW_MEASURE));
    printf("  planning and destroying again, %d in turn: %.2f us\n", count, 1e6 * (seconds_now() - start) / REPEATS);
}

int main(int count, char **words) {
    int wanted = count > 1 ? (int)strtol(words[1], NULL, 10) : 300;
    Problem *problems = wanted > 0 ? calloc((size_t)wanted, sizeof *problems) : NULL;
    if (!problems) return 2;
    srand48(count > 2 ? strtol(words[2], NULL, 10) : 1);
    for (int threads = 1; threads <= 2; threads++) {
        printf("%d thread%s\n", threads, threads > 1 ? "s" : "");
        fftw_plan_with_nthreads(threads);
        for (int i = 0; i < wanted; i++) problems[i] = random_problem(count > 3 ? strtod(words[3], NULL) : 65536);
        time_first_plans(problems, wanted);
        time_repeated_plans(problems, 1);
        time_repeated_plans(problems, wanted);
        fftw_cleanup();
    }
    free(problems);
    return 0;
}
