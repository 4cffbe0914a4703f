/* Generated C against the library, in interleaved rounds:  generated WHORL TARGET [COMPILER]
 * The lengths are the powers of two from 16 to 65536, and as many others, drawn by a seed. */
#include "base/clock.h"
#include "base/integers.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 15, SHORTEST = 16, LONGEST = 65536, SKEW = 2048 };

typedef int Function(const void *in, void *out);

static double shell_seconds(const char *command) {
    double start = seconds_now();
    if (system(command) != 0) exit(1);
    return seconds_now() - start;
}

/* The library's time over the generated code's. */
static double race(int64_t n, whorl_type type) {
    const char *name = type == WHORL_F32 ? "f32" : "f64";
    char command[256];
    snprintf(command, sizeof command, "\"$WHORL\" gen 'DFT(%lld)' --type %s --target \"$WHORL_ISA\" --name f -o f.c",
             (long long)n, name);
    double generating = shell_seconds(command),
           compiling = shell_seconds("$COMPILER -O2 -fPIC -shared f.c -o f.so -lm");
    void *library = dlopen("./f.so", RTLD_NOW), *symbol = library ? dlsym(library, "f") : NULL;
    Function *f = NULL;
    memcpy((void *)&f, (void *)&symbol, sizeof f);
    whorl_plan *plan = NULL;
    size_t bytes = (size_t)round_up(16 * n, 2 * SKEW);
    char *in = aligned_alloc(2 * SKEW, 2 * bytes + 2 * SKEW), *out = in + bytes + SKEW;
    if (!f || !in || whorl_plan_create(&plan, &(whorl_problem){.n = {n}, .type = type}, NULL)) exit(1);
    memset(in, 0, bytes);
    double best[2] = {INFINITY, INFINITY};
    int64_t runs = 1 + (1 << 21) / n;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        double start = seconds_now();
        for (int64_t i = 0; i < runs; i++) round % 2 ? f(in, out) : (int)whorl_execute(plan, in, out);
        best[round % 2] = fmin(best[round % 2], (seconds_now() - start) / (double)runs);
    }
    printf("%s %6lld  library %9.1f ns  generated %9.1f ns  speed %.2f  gen %.2f s  cc %.2f s\n", name, (long long)n,
           1e9 * best[0], 1e9 * best[1], best[0] / best[1], generating, compiling);
    whorl_plan_destroy(plan);
    free(in);
    dlclose(library);
    return best[0] / best[1];
}

int main(int count, char **words) {
    char folder[] = "/tmp/whorl-bench-XXXXXX", *tool = count > 2 ? realpath(words[1], NULL) : NULL;
    if (!tool || !mkdtemp(folder) || chdir(folder) != 0) {
        fputs("usage: generated WHORL avx2|avx512 [COMPILER [SEED]]\n", stderr);
        free(tool);
        return 2;
    }
    setenv("WHORL", tool, 1);
    setenv("WHORL_ISA", words[2], 1);
    setenv("COMPILER", count > 3 ? words[3] : "cc", 1);
    srand48(count > 4 ? strtol(words[4], NULL, 10) : 1);
    double logarithms = 0, worst = INFINITY;
    int cases = 0;
    for (int64_t power = SHORTEST; power <= LONGEST; power *= 2) {
        int64_t other = power / 2 + lrand48() % (power / 2) + (power == SHORTEST) * SHORTEST;
        while (largest_prime_factor(other) > 7 && power % 3 == 1) other++;
        for (int i = 0; i < 4; i++, cases++) {
            double speed = race(i / 2 ? other : power, (whorl_type)(i % 2));
            logarithms += log(speed);
            worst = fmin(worst, speed);
        }
    }
    printf("speed %.2f  worst %.2f\n", exp(logarithms / cases), worst);
    free(tool);
    return unlink("f.c") || unlink("f.h") || unlink("f.so") || rmdir(folder);
}
