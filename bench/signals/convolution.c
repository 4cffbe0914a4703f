/* convolution FFTW MKL < CASES: Whorl's default plan against two libraries with FFTW's interface, each with measured
 * plans, a vectorised product, and the quicker of two padded sizes. Each line ends with the ratio to the faster one. */
#include "contest.h"

#include <dlfcn.h>
#include <whorl.h>

enum { RANK = 3, RIVALS = 2, SIZES = 2 };

typedef struct {
    whorl_convolution c; /* with all three axes */
    int rank, parts;
    long first[RANK], count[RANK];
    Real *x, *h, *y;
    whorl_plan *plan;
} Job;

typedef struct {
    const Job *job;
    int n[RANK];
    long reals, bins;
    Real *padded, *padded_kernel, *spectrum, *kernel_spectrum, *result, *y;
    void *forward, *kernel_forward, *backward;
    void (*execute)(void *), (*destroy)(void *);
} Rival;

#define FUNCTION(library, name, ...) (__extension__(__VA_ARGS__) symbol(library, name))

static void *symbol(void *library, const char *name) {
    char full[64];
    snprintf(full, sizeof full, "fftw%s_%s", sizeof(Real) == sizeof(float) ? "f" : "", name);
    return dlsym(library, full);
}

static void ours(void *argument) {
    const Job *job = argument;
    if (job->c.kernel)
        whorl_execute(job->plan, job->x, job->y);
    else
        whorl_execute_pair(job->plan, job->x, job->h, job->y);
}

/* The zeros around it stay from run to run. */
static void pad(const Rival *r, Real *to, const Real *from, const int64_t *n) {
    long parts = r->job->parts;
    for (long i = 0; i < n[0] * n[1] && to != from; i++)
        memcpy(to + (i / n[1] * r->n[1] + i % n[1]) * r->n[2] * parts, from + i * n[2] * parts,
               (size_t)(n[2] * parts) * sizeof(Real));
}

static void multiply(Real *restrict x, const Real *restrict h, long count, Real scale) {
    for (long i = 0; i < 2 * count; i += 2) {
        Real re = x[i] * h[i] - x[i + 1] * h[i + 1], im = x[i] * h[i + 1] + x[i + 1] * h[i];
        x[i] = re * scale;
        x[i + 1] = im * scale;
    }
}

static void transform_kernel(const Rival *r) {
    pad(r, r->padded_kernel, r->job->h, r->job->c.k);
    r->execute(r->kernel_forward);
}

static void theirs(void *argument) {
    const Rival *r = argument;
    const Job *job = r->job;
    if (!job->c.kernel) transform_kernel(r);
    pad(r, r->padded, job->x, job->c.n);
    r->execute(r->forward);
    multiply(r->spectrum, r->kernel_spectrum, r->bins, (Real)job->parts / (Real)r->reals);
    r->execute(r->backward);
    for (long i = 0; i < job->count[0] * job->count[1] && r->result != r->y; i++) {
        long row = (job->first[0] + i / job->count[1]) * r->n[1] + job->first[1] + i % job->count[1];
        memcpy(r->y + i * job->count[2] * job->parts, r->result + (row * r->n[2] + job->first[2]) * job->parts,
               (size_t)(job->count[2] * job->parts) * sizeof(Real));
    }
}

/* Even, with no prime factor above the largest. */
static int smooth_length(long least, int largest) {
    for (long n = least + (least > 1 && least % 2);; n += 2) {
        long rest = n;
        for (int p = 2; p <= largest; p++)
            while (rest % p == 0) rest /= p;
        if (rest == 1) return (int)n;
    }
}

static void *plan_of(void *library, const Rival *r, Real *in, Real *out, int sign) {
    int rank = r->job->rank;
    const int *n = r->n + RANK - rank;
    if (r->job->c.is_complex)
        return FUNCTION(library, "plan_dft", void *(*)(int, const int *, void *, void *, int, unsigned))(rank, n, in,
                                                                                                         out, sign, 0);
    return FUNCTION(library, sign < 0 ? "plan_dft_r2c" : "plan_dft_c2r",
                    void *(*)(int, const int *, void *, void *, unsigned))(rank, n, in, out, 0);
}

static long volume(const int64_t *n) { return n[0] * n[1] * n[2]; }

static Rival rival_for(void *library, const Job *job, int largest_prime, Real *y) {
    const whorl_convolution *c = &job->c;
    Rival r = {job, .reals = job->parts, .y = y, .execute = FUNCTION(library, "execute", void (*)(void *)),
               .destroy = FUNCTION(library, "destroy_plan", void (*)(void *))};
    for (int i = 0; i < RANK; i++) {
        r.n[i] = c->mode == WHORL_CIRCULAR ? (int)c->n[i]
                                           : smooth_length(c->n[i] + c->k[i] - 1 - job->first[i], largest_prime);
        r.reals *= r.n[i];
    }
    r.bins = c->is_complex ? r.reals / 2 : r.reals / r.n[2] * (r.n[2] / 2 + 1);
    Real **arrays[] = {&r.padded, &r.padded_kernel, &r.spectrum, &r.kernel_spectrum, &r.result};
    for (int i = 0; i < 5; i++) *arrays[i] = random_array(2 * r.bins, 0);
    if (c->mode == WHORL_CIRCULAR) { /* there is nothing to pad or cut */
        free(r.result);
        r.result = y;
    }
    r.forward = plan_of(library, &r, r.padded, r.spectrum, -1);
    r.kernel_forward = plan_of(library, &r, r.padded_kernel, r.kernel_spectrum, -1);
    r.backward = plan_of(library, &r, r.spectrum, r.result, 1);
    for (int i = 0; i < 2; i++) memset(*arrays[i], 0, (size_t)r.reals * sizeof(Real));
    transform_kernel(&r);
    pad(&r, r.padded, job->x, c->n);
    return r;
}

static void release(Rival *r) {
    void *plans[] = {r->forward, r->kernel_forward, r->backward};
    Real *arrays[] = {r->padded, r->padded_kernel, r->spectrum, r->kernel_spectrum,
                      r->result == r->y ? NULL : r->result};
    for (int i = 0; i < 3; i++) r->destroy(plans[i]);
    for (int i = 0; i < 5; i++) free(arrays[i]);
}

static int read_shape(const char *text, int64_t *n) {
    int rank = 0;
    for (char *end = NULL; rank < RANK && *text; text = end + (*end == 'x')) n[rank++] = strtol(text, &end, 10);
    return rank;
}

/* real|complex MODE SIGNAL KERNEL [pair] */
static Job job_of(const char *line) {
    static const char *const modes[] = {"full", "same", "valid", "circular"};
    char field[16], mode[16], n[64], k[64];
    if (sscanf(line, "%15s %15s %63s %63s", field, mode, n, k) != 4) abort();
    whorl_convolution c = {.is_complex = *field == 'c'};
    while (c.mode < WHORL_CIRCULAR && strcmp(mode, modes[c.mode]) != 0) c.mode++;
    Job job = {c, read_shape(n, c.n), 1 + c.is_complex};
    read_shape(k, c.k);
    for (int i = 0, from = job.rank - RANK; i < RANK; i++, from++) {
        long length = job.c.n[i] = from < 0 ? 1 : c.n[from], taps = job.c.k[i] = from < 0 ? 1 : c.k[from];
        job.first[i] = c.mode == WHORL_SAME ? (taps - 1) / 2 : c.mode == WHORL_VALID ? taps - 1 : 0;
        job.count[i] = c.mode == WHORL_FULL ? length + taps - 1 : length - (c.mode == WHORL_VALID) * (taps - 1);
    }
    job.x = random_array(volume(job.c.n) * job.parts, 1);
    job.h = random_array(volume(job.c.k) * job.parts, 1);
    job.y = random_array(volume(job.count) * job.parts, 0);
    job.c.kernel = c.kernel = strstr(line, "pair") ? NULL : job.h;
    if (whorl_plan_convolution(&job.plan, &c, &(whorl_problem){.type = sizeof(Real) == sizeof(float)}, NULL)) abort();
    return job;
}

/* A circular convolution reads the caller's array itself. */
static void theirs_without_padding(void *argument) {
    Rival r = *(Rival *)argument;
    Job job = *r.job;
    job.x = r.padded;
    if (volume(job.c.k) == volume(job.c.n)) job.h = r.padded_kernel;
    r.job = &job;
    theirs(&r);
}

int main(int argc, char **argv) {
    void *libraries[RIVALS];
    for (int i = 0; i < RIVALS; i++)
        if (argc != 1 + RIVALS || !(libraries[i] = dlopen(argv[1 + i], RTLD_NOW))) abort();
    for (char line[200]; fgets(line, sizeof line, stdin);) {
        if (*line == '#' || *line == '\n') continue;
        double start = now();
        Job job = job_of(line);
        double planning = now() - start, best[RIVALS] = {INFINITY, INFINITY};
        Real *y = random_array(volume(job.count) * job.parts, 0);
        Rival rivals[RIVALS * SIZES];
        Contestant all[1 + RIVALS * SIZES] = {{ours, &job}};
        int count = job.c.mode == WHORL_CIRCULAR ? RIVALS : RIVALS * SIZES;
        ours(&job);
        for (int i = 0; i < count; i++) {
            rivals[i] = rival_for(libraries[i % RIVALS], &job, i < RIVALS ? 5 : 2, y);
            all[1 + i] = (Contestant){job.c.mode == WHORL_CIRCULAR ? theirs_without_padding : theirs, &rivals[i]};
            theirs(&rivals[i]);
            require_agreement(job.y, y, volume(job.count) * job.parts);
        }
        contest(all, 1 + count, 7);
        for (int i = 0; i < count; i++) {
            best[i % RIVALS] = fmin(best[i % RIVALS], all[1 + i].seconds);
            release(&rivals[i]);
        }
        printf("%s %-40.*s plan %7.1f ms  whorl %10.2f us  fftw %10.2f  mkl %10.2f  %.2f\n", TYPE_NAME,
               (int)strcspn(line, "\n"), line, 1e3 * planning, 1e6 * all->seconds, 1e6 * best[0], 1e6 * best[1],
               fmin(best[0], best[1]) / all->seconds);
        fflush(stdout);
        whorl_plan_destroy(job.plan);
        Real *arrays[] = {job.x, job.h, job.y, y};
        for (int i = 0; i < 4; i++) free(arrays[i]);
    }
}
