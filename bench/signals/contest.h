/* Times a few contestants in turns. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef REAL Real;
#define TYPE_NAME (sizeof(Real) == sizeof(float) ? "f32" : "f64")

typedef struct {
    void (*run)(void *);
    void *argument;
    long repeats;
    double seconds;
} Contestant;

static inline double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

static inline double one_round(const Contestant *c) {
    double start = now();
    for (long i = 0; i < c->repeats; i++) c->run(c->argument);
    return (now() - start) / (double)c->repeats;
}

/* Each gets the best of its rounds. */
static inline void contest(Contestant *all, int count, int rounds) {
    for (Contestant *c = all; c < all + count; c++) {
        c->repeats = 1;
        while ((c->seconds = one_round(c)) * (double)c->repeats < 2e-3) c->repeats *= 2;
    }
    for (int i = 0; i < rounds * count; i++)
        all[i % count].seconds = fmin(all[i % count].seconds, one_round(&all[i % count]));
}

/* Aligned, and with scale 0 all zeros. */
static inline Real *random_array(long count, double scale) {
    Real *array = aligned_alloc(64, ((size_t)count * sizeof(Real) + 63) / 64 * 64);
    if (!array) abort();
    for (long i = 0; i < count; i++) array[i] = (Real)(scale * (drand48() - 0.5));
    return array;
}

static inline void require_agreement(const Real *a, const Real *b, long count) {
    double wrong = 0, whole = 0;
    for (long i = 0; i < count; i++) {
        wrong += (double)(a[i] - b[i]) * (a[i] - b[i]);
        whole += (double)b[i] * b[i];
    }
    if (sqrt(wrong / whole) < (sizeof(Real) == sizeof(float) ? 1e-5 : 1e-13)) return;
    fprintf(stderr, "the results differ, by %.2g\n", sqrt(wrong / whole));
    exit(1);
}
