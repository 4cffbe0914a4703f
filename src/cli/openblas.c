#include "cli/openblas.h"

#include <dlfcn.h>

#define GEMM(Real) void (*)(int, int, int, int, int, int, Real, const void *, int, const void *, int, Real, void *, int)

static __typeof__(GEMM(float)) sgemm;
static __typeof__(GEMM(double)) dgemm;

static void gemm(const MatrixCall *call) {
    enum { ROW_MAJOR = 101, AS_IT_IS = 111 }; /* in CBLAS; the other of each is one more */
    const MatrixShape *s = &call->shape;
    int order = ROW_MAJOR + (int)s->is_column_major[1], a = AS_IT_IS + (s->is_column_major[0] != s->is_column_major[1]),
        b = AS_IT_IS + (s->is_column_major[2] != s->is_column_major[1]);
    int m = (int)s->m, n = (int)s->n, k = (int)s->k, pitch[] = {(int)s->pitch[0], (int)s->pitch[1], (int)s->pitch[2]};
    if (call->real_bytes == sizeof(float))
        sgemm(order, a, b, m, n, k, 1, call->matrices[0], pitch[0], call->matrices[2], pitch[2], 0, call->matrices[1],
              pitch[1]);
    else
        dgemm(order, a, b, m, n, k, 1, call->matrices[0], pitch[0], call->matrices[2], pitch[2], 0, call->matrices[1],
              pitch[1]);
}

Gemm *load_openblas(Context *context) {
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    if (!library) context_fail(context, WHORL_INVALID, "running MatMul needs OpenBLAS: %s", dlerror());
    void (*set_threads)(int) = NULL;
    *(void **)&sgemm = dlsym(library, "cblas_sgemm");
    *(void **)&dgemm = dlsym(library, "cblas_dgemm");
    *(void **)&set_threads = dlsym(library, "openblas_set_num_threads");
    if (!sgemm || !dgemm || !set_threads)
        context_fail(context, WHORL_INVALID, "libopenblas.so.0 has no CBLAS functions");
    set_threads(1); /* the plan deals out the products itself */
    return gemm;
}
