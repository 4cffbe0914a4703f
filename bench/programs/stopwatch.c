/* Preloaded into a program, it adds the nanoseconds that FFTW's execute functions took to the file STOPWATCH_FILE. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* They all take up to five pointers. */
typedef void Execute(void *, void *, void *, void *, void *);

static _Atomic int64_t nanoseconds;
static _Atomic int is_whorl;
static _Thread_local int depth;

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* By the library's name, since a Python module keeps its libraries out of the global scope. */
static Execute *found(const char *library, const char *name) {
    Execute *function = NULL;
    is_whorl = dlopen("libwhorl.so.0", RTLD_NOW | RTLD_NOLOAD) != NULL;
    *(void **)&function = dlsym(dlopen(library, RTLD_NOW), name);
    return function;
}

#define TIMED(library, name)                                                                                           \
    __attribute__((visibility("default"))) void name(void *a, void *b, void *c, void *d, void *e) {                    \
        static Execute *_Atomic real;                                                                                  \
        if (!real) real = found(library, #name);                                                                       \
        int64_t start = now();                                                                                         \
        depth++;                                                                                                       \
        real(a, b, c, d, e);                                                                                           \
        if (--depth == 0) nanoseconds += now() - start;                                                                \
    }

#define IN_EACH_INTERFACE(name)                                                                                        \
    TIMED("libfftw3.so.3", fftw_##name)                                                                                \
    TIMED("libfftw3.so.3", dfftw_##name##_)                                                                            \
    TIMED("libfftw3f.so.3", fftwf_##name)

IN_EACH_INTERFACE(execute)
IN_EACH_INTERFACE(execute_dft)
IN_EACH_INTERFACE(execute_dft_r2c)
IN_EACH_INTERFACE(execute_dft_c2r)
IN_EACH_INTERFACE(execute_r2r)
TIMED("libfftw3_mpi.so.3", fftw_mpi_execute_dft)

__attribute__((destructor)) static void report(void) {
    const char *path = getenv("STOPWATCH_FILE");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (!file) return;
    fprintf(file, "%s %lld\n", is_whorl ? "whorl" : "fftw", (long long)nanoseconds);
    fclose(file);
}
