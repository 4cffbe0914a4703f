/* Times a 3-D DFT whose input is padded to twice its size on each axis, beside the full one.
 * Usage: padding f32|f64 LENGTH... */
#include "base/clock.h"
#include "whorl.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++) {
        int64_t n = strtoll(argv[i], NULL, 10);
        whorl_plan *plans[2] = {NULL, NULL};
        whorl_problem problem = {.type = strcmp(argv[1], "f32") == 0 ? WHORL_F32 : WHORL_F64, .n = {n, n, n}};
        whorl_error error;
        for (int padded = 0; padded < 2; padded++) {
            problem.in_n[0] = problem.in_n[1] = problem.in_n[2] = padded ? n / 2 : n;
            if (whorl_plan_create(&plans[padded], &problem, &error) == WHORL_OK) continue;
            fprintf(stderr, "padding: %s\n", error.message);
            return 2;
        }
        size_t bytes = (size_t)(n * n * n) * sizeof(double[2]);
        char *arrays = aligned_alloc(4096, 2 * bytes + 4096);
        if (!arrays) return 2;
        memset(arrays, 0, 2 * bytes + 4096);
        double best[] = {INFINITY, INFINITY};
        for (int run = 0; run < 60; run++) {
            int padded = run / 5 % 2;
            double start = seconds_now();
            whorl_execute(plans[padded], arrays, arrays + bytes + 2048);
            best[padded] = fmin(best[padded], seconds_now() - start);
        }
        printf("%4lld^3: full %9.1f us, padded %9.1f us, ratio %.2f\n", (long long)n, 1e6 * best[0], 1e6 * best[1],
               best[1] / best[0]);
        free(arrays);
        for (int padded = 0; padded < 2; padded++) whorl_plan_destroy(plans[padded]);
    }
    return argc > 2 ? 0 : 2;
}
