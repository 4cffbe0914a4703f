/* The instructions of one execution, Whorl's beside FFTW's, as a Markdown table. bench/arm/run starts it. */
#include "counter.h"

#include "base/reals.h"
#include "whorl.h"

#include <fftw3.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_AXES = 3, PLANNING_SECONDS = 1 };

typedef struct {
    whorl_kind kind;
    int rank, n[MOST_AXES];
    size_t points;
} Case;

static const struct {
    const char *name;
    whorl_kind kind;
} kinds[] = {
    {"DFT:", WHORL_DFT}, {"RDFT:", WHORL_RDFT}, {"IRDFT:", WHORL_IRDFT}, {"DCT2:", WHORL_DCT2}, {"DCT4:", WHORL_DCT4}};

static _Noreturn void fail(const char *reason) {
    fprintf(stderr, "%s\n", reason);
    exit(2);
}

static Case case_of(char *text) {
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
        if (strncmp(text, kinds[k].name, strlen(kinds[k].name)) != 0) continue;
        Case c = {kinds[k].kind, .points = 1};
        for (text = strchr(text, ':'); *text && c.rank < MOST_AXES; c.rank++)
            c.points *= c.n[c.rank] = (int)strtol(text + 1, &text, 10);
        if (!*text && c.points > 0) return c;
    }
    fail("a case is DFT, RDFT, IRDFT, DCT2 or DCT4, a colon, and up to three lengths, as in DFT:64x64");
}

static int64_t executed(void) {
    int64_t count = 0;
    getppid();
    if (pread(COUNT_DESCRIPTOR, &count, sizeof count, 0) != sizeof count) fail("the counting plugin is not loaded");
    return count;
}

/* What counting itself takes is left out. */
#define COUNT(result, call)                                                                                            \
    do {                                                                                                               \
        int64_t before = executed(), start = executed();                                                               \
        call;                                                                                                          \
        (result) = executed() - start - (start - before);                                                              \
    } while (0)

/* The fewest of FFTW's efforts. */
#define DEFINE_RIVAL(prefix)                                                                                           \
    static int64_t prefix##_instructions(Case c, const void *numbers, size_t bytes, void *in, void *out) {             \
        static const unsigned efforts[] = {FFTW_ESTIMATE, FFTW_MEASURE};                                               \
        fftw_r2r_kind kind = c.kind == WHORL_DCT2 ? FFTW_REDFT10 : FFTW_REDFT11, each[] = {kind, kind, kind};          \
        int64_t fewest = INT64_MAX, count = 0;                                                                         \
        for (int e = 0; e < 2; e++) {                                                                                  \
            prefix##_plan plan = c.kind == WHORL_DFT                                                                   \
                                     ? prefix##_plan_dft(c.rank, c.n, in, out, FFTW_FORWARD, efforts[e])               \
                                 : c.kind == WHORL_RDFT  ? prefix##_plan_dft_r2c(c.rank, c.n, in, out, efforts[e])     \
                                 : c.kind == WHORL_IRDFT ? prefix##_plan_dft_c2r(c.rank, c.n, in, out, efforts[e])     \
                                                         : prefix##_plan_r2r(c.rank, c.n, in, out, each, efforts[e]);  \
            for (int run = 0; run < 2; run++) {                                                                        \
                memcpy(in, numbers, bytes);                                                                            \
                COUNT(count, prefix##_execute(plan));                                                                  \
            }                                                                                                          \
            if (count < fewest) fewest = count;                                                                        \
            prefix##_destroy_plan(plan);                                                                               \
            prefix##_forget_wisdom();                                                                                  \
        }                                                                                                              \
        return fewest;                                                                                                 \
    }

DEFINE_RIVAL(fftw)
DEFINE_RIVAL(fftwf)

static void check_agreement(const void *ours, const void *theirs, int real_bytes, int64_t count) {
    double wrong = 0, whole = 0;
    for (int64_t i = 0; i < count; i++) {
        wrong += pow(real_at(ours, real_bytes, i) - real_at(theirs, real_bytes, i), 2);
        whole += pow(real_at(theirs, real_bytes, i), 2);
    }
    if (!(sqrt(wrong / whole) < (real_bytes == sizeof(float) ? 1e-6 : 2e-15))) fail("the results differ");
}

static void compare(Case c, whorl_type type) {
    int real_bytes = type == WHORL_F32 ? sizeof(float) : sizeof(double);
    size_t bytes = 2 * c.points * real_bytes;
    char *numbers = fftw_malloc(bytes), *in = fftw_malloc(bytes), *ours = fftw_malloc(bytes),
         *theirs = fftw_malloc(bytes);
    for (size_t i = 0; i < 2 * c.points; i++) set_real(numbers, real_bytes, (int64_t)i, drand48() - 0.5);
    whorl_problem problem = {.kind = c.kind, .type = type, .rank = c.rank, .threads = 1};
    for (int i = 0; i < c.rank; i++) problem.n[i] = c.n[i];
    whorl_plan *plan = NULL;
    whorl_error error;
    if (whorl_plan_create(&plan, &problem, &error)) fail(error.message);
    int64_t whorl = 0;
    for (int run = 0; run < 2; run++) COUNT(whorl, whorl_execute(plan, numbers, ours)); /* the first binds symbols */
    int64_t fftw = (type == WHORL_F32 ? fftwf_instructions : fftw_instructions)(c, numbers, bytes, in, theirs);
    check_agreement(ours, theirs, real_bytes, (int64_t)c.points);
    printf(" %lld | %lld | %.2f |", (long long)whorl, (long long)fftw, (double)fftw / (double)whorl);
    whorl_plan_destroy(plan);
    fftw_free(numbers), fftw_free(in), fftw_free(ours), fftw_free(theirs);
}

int main(int argc, char **argv) {
    fftw_set_timelimit(PLANNING_SECONDS);
    fftwf_set_timelimit(PLANNING_SECONDS);
    printf("| case | f64 Whorl | FFTW | ratio | f32 Whorl | FFTW | ratio |\n| --- | ---: | ---: | ---: | ---: | ---: | "
           "---: |\n");
    for (int i = 1; i < argc; i++) {
        Case c = case_of(argv[i]);
        printf("| %s |", argv[i]);
        compare(c, WHORL_F64);
        compare(c, WHORL_F32);
        printf("\n");
        fflush(stdout);
    }
    return 0;
}
