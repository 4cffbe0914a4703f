/* A program written for FFTW, which prints the library's version. It must also be valid C++. */
#include <fftw3.h>
#include <stdlib.h>

/* The layer has a function of this name, which must not clash with a program's. */
int place(void) { return 0; }

/* Its wisdom must still be there. */
__attribute__((destructor)) static void save(void) {
    if (getenv("SAVED")) fftw_export_wisdom_to_filename(getenv("SAVED"));
}

int main(int count, char **words) {
    enum { N = 512, CALLS = 3 };
    fftw_cleanup();
    fftw_init_threads();
    fftw_plan_with_nthreads(2);
    double *in = fftw_alloc_real((size_t)N * N);
    fftw_complex *out = fftw_alloc_complex((size_t)N * (N / 2 + 1));
    fftw_plan plan = fftw_plan_dft_r2c_2d(N, N, in, out, count > 1 ? FFTW_WISDOM_ONLY : FFTW_ESTIMATE);
    if (!plan) return 1;
    for (int i = 0; i < N * N; i++) in[i] = 1;
    for (int i = 0; i < CALLS; i++) fftw_execute(plan);
    puts(out[0][0] == N * N ? fftw_version : "wrong");
    fftw_destroy_plan(plan);
    fftw_free(in);
    fftw_free(out);
    return place();
}
