#include "emit/blas.h"

static Gemm *(*load)(Context *), *gemm;

void blas_lend(Gemm *(*loader)(Context *)) { load = loader; }

void blas_require(Context *context) {
    if (!load)
        context_fail(context, WHORL_INVALID,
                     "MatMul needs a BLAS, which the library does not link; use whorl gen or whorl run");
    if (!gemm) gemm = load(context);
}

#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void multiply_matrices(const MatrixCall *call) {
    gemm(call);
}
