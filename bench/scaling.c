/* Plans a DFT for one thread and for two, and prints the planning time, the tables, and what the second thread gains.
 * Usage: scaling f32|f64 LENGTH[xBATCH]... */
#include "base/clock.h"
#include "whorl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A round is long enough to include a plan's trials of running serially. */
static const double ROUND_SECONDS = 0.03;
enum { ROUNDS = 9, PAGE_BYTES = 4096 };

static double mean_seconds(const whorl_plan *plan, const char *in, char *out) {
    double start = seconds_now(), elapsed = 0;
    int64_t runs = 0;
    while (elapsed < ROUND_SECONDS) {
        for (int64_t end = runs + runs / 4 + 1; runs < end; runs++) whorl_execute(plan, in, out);
        elapsed = seconds_now() - start;
    }
    return elapsed / (double)runs;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool compare(whorl_type type, const char *size) {
    char *end = NULL;
    whorl_problem problem = {.type = type, .n = {strtoll(size, &end, 10)}, .batch = {1}};
    if (*end) problem.batch[0] = strtoll(end + 1, NULL, 10);
    whorl_plan *plans[2] = {NULL, NULL};
    whorl_error error;
    double planning = seconds_now();
    for (problem.threads = 1; problem.threads <= 2; problem.threads++) {
        if (whorl_plan_create(&plans[problem.threads - 1], &problem, &error) != WHORL_OK) {
            fprintf(stderr, "scaling: %s\n", error.message);
            return false;
        }
        if (problem.threads == 1) planning = seconds_now() - planning;
    }
    size_t data = (size_t)(problem.n[0] * problem.batch[0]) * (type == WHORL_F32 ? 8 : 16),
           bytes = (data / PAGE_BYTES + 2) * PAGE_BYTES;
    char *arrays = aligned_alloc(PAGE_BYTES, 2 * bytes);
    if (!arrays) return false;
    char *out = (char *)memset(arrays, 0, 2 * bytes) + bytes + PAGE_BYTES / 2;
    double gains[ROUNDS], serial = 0;
    for (int round = 0; round < ROUNDS; round++) {
        serial = mean_seconds(plans[0], arrays, out);
        gains[round] = serial / mean_seconds(plans[1], arrays, out);
    }
    qsort(gains, ROUNDS, sizeof *gains, by_value);
    printf("%10s: planning %5.1f ms, tables %5.1f%%, %11.2f us; two threads %.2f (%.2f to %.2f)%s\n", size,
           1e3 * planning, 100 * (double)whorl_table_bytes(plans[0]) / (double)data, 1e6 * serial, gains[ROUNDS / 2],
           gains[0], gains[ROUNDS - 1], strstr(whorl_plan_formula(plans[1]), "par(") ? "" : ", not taken");
    free(arrays);
    for (int i = 0; i < 2; i++) whorl_plan_destroy(plans[i]);
    return true;
}

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++)
        if (!compare(strcmp(argv[1], "f32") == 0 ? WHORL_F32 : WHORL_F64, argv[i])) return 2;
    return argc > 2 ? 0 : 2;
}
