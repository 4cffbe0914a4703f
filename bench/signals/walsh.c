/* The Walsh-Hadamard transform in place, against the textbook loop. Each line ends with the ratio. */
#include "contest.h"

#include <whorl.h>

typedef struct {
    Real *x;
    long n;
    whorl_plan *plan;
} Job;

static void textbook(void *argument) {
    Real *x = ((Job *)argument)->x;
    long n = ((Job *)argument)->n;
    for (long h = 1; h < n; h *= 2) {
        for (long i = 0; i < n; i += 2 * h) {
            for (long j = i; j < i + h; j++) {
                Real a = x[j], b = x[j + h];
                x[j] = a + b;
                x[j + h] = a - b;
            }
        }
    }
}

static void ours(void *argument) {
    const Job *job = argument;
    whorl_execute(job->plan, job->x, job->x);
}

int main(void) {
    for (int bits = 6; bits <= 24; bits++) {
        long n = 1L << bits;
        Job whorl = {random_array(n, 1), n}, loop = {memcpy(random_array(n, 0), whorl.x, (size_t)n * sizeof(Real)), n};
        if (whorl_plan_create(&whorl.plan,
                              &(whorl_problem){WHORL_WHT, sizeof(Real) == sizeof(float), .n = {n}, .in_place = true},
                              NULL))
            abort();
        ours(&whorl);
        textbook(&loop);
        require_agreement(whorl.x, loop.x, n);
        free(loop.x);
        loop.x = memset(whorl.x, 0, (size_t)n * sizeof(Real)); /* zeros stay finite */
        Contestant all[] = {{ours, &whorl}, {textbook, &loop}};
        contest(all, 2, 5);
        printf("%s 2^%-2d %12.3f us %12.3f us  %.2f\n", TYPE_NAME, bits, 1e6 * all[0].seconds, 1e6 * all[1].seconds,
               all[1].seconds / all[0].seconds);
        whorl_plan_destroy(whorl.plan);
        free(whorl.x);
    }
}
