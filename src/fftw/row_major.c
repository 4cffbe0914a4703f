/* The basic and the advanced planners: row-major arrays, perhaps within larger ones. */
#include "layer.h"

typedef struct {
    const int *embed;
    int stride, distance;
} Embedding;

/* Without an embedding, the last axis of a real DFT is halved on its complex side, and in place padded on its real one.
 */
static ptrdiff_t row_length(Call call, bool is_output, int n) {
    if (call.kind != WHORL_RDFT && call.kind != WHORL_IRDFT) return n;
    bool is_complex = is_output == (call.kind == WHORL_RDFT);
    return is_complex ? n / 2 + 1 : call.arrays.in == call.arrays.out ? 2 * (ptrdiff_t)(n / 2 + 1) : n;
}

static Plan *plan_many(Call call, int rank, const int *n, int howmany, Embedding in, Embedding out) {
    IoDim64 dims[WHORL_MAX_RANK];
    ptrdiff_t strides[] = {in.stride, out.stride};
    if (rank > WHORL_MAX_RANK) return NULL;
    for (int i = rank - 1; i >= 0; i--) {
        dims[i] = (IoDim64){n[i], strides[0], strides[1]};
        for (int is_output = 0; is_output < 2 && i > 0; is_output++) {
            const int *embed = is_output ? out.embed : in.embed;
            ptrdiff_t length = embed ? embed[i] : i == rank - 1 ? row_length(call, is_output, n[i]) : n[i];
            if (__builtin_mul_overflow(strides[is_output], length, &strides[is_output])) return NULL;
        }
    }
    return plan_dimensions(call, rank, dims, 1, &(IoDim64){howmany, in.distance, out.distance});
}

static Plan *plan_one(Call call, int rank, const int *n) {
    return plan_many(call, rank, n, 1, (Embedding){NULL, 1, 0}, (Embedding){NULL, 1, 0});
}

Plan *FFTW(plan_many_dft)(int rank, const int *n, int howmany, Complex *in, const int *inembed, int istride, int idist,
                          Complex *out, const int *onembed, int ostride, int odist, int sign, unsigned flags) {
    return plan_many(dft_call(in, out, sign, flags), rank, n, howmany, (Embedding){inembed, istride, idist},
                     (Embedding){onembed, ostride, odist});
}

Plan *FFTW(plan_dft)(int rank, const int *n, Complex *in, Complex *out, int sign, unsigned flags) {
    return plan_one(dft_call(in, out, sign, flags), rank, n);
}

Plan *FFTW(plan_dft_1d)(int n0, Complex *in, Complex *out, int sign, unsigned flags) {
    return FFTW(plan_dft)(1, (int[]){n0}, in, out, sign, flags);
}

Plan *FFTW(plan_dft_2d)(int n0, int n1, Complex *in, Complex *out, int sign, unsigned flags) {
    return FFTW(plan_dft)(2, (int[]){n0, n1}, in, out, sign, flags);
}

Plan *FFTW(plan_dft_3d)(int n0, int n1, int n2, Complex *in, Complex *out, int sign, unsigned flags) {
    return FFTW(plan_dft)(3, (int[]){n0, n1, n2}, in, out, sign, flags);
}

Plan *FFTW(plan_many_dft_r2c)(int rank, const int *n, int howmany, Real *in, const int *inembed, int istride, int idist,
                              Complex *out, const int *onembed, int ostride, int odist, unsigned flags) {
    return plan_many(real_call(WHORL_RDFT, in, out, NULL, flags), rank, n, howmany,
                     (Embedding){inembed, istride, idist}, (Embedding){onembed, ostride, odist});
}

Plan *FFTW(plan_dft_r2c)(int rank, const int *n, Real *in, Complex *out, unsigned flags) {
    return plan_one(real_call(WHORL_RDFT, in, out, NULL, flags), rank, n);
}

Plan *FFTW(plan_dft_r2c_1d)(int n0, Real *in, Complex *out, unsigned flags) {
    return FFTW(plan_dft_r2c)(1, (int[]){n0}, in, out, flags);
}

Plan *FFTW(plan_dft_r2c_2d)(int n0, int n1, Real *in, Complex *out, unsigned flags) {
    return FFTW(plan_dft_r2c)(2, (int[]){n0, n1}, in, out, flags);
}

Plan *FFTW(plan_dft_r2c_3d)(int n0, int n1, int n2, Real *in, Complex *out, unsigned flags) {
    return FFTW(plan_dft_r2c)(3, (int[]){n0, n1, n2}, in, out, flags);
}

Plan *FFTW(plan_many_dft_c2r)(int rank, const int *n, int howmany, Complex *in, const int *inembed, int istride,
                              int idist, Real *out, const int *onembed, int ostride, int odist, unsigned flags) {
    return plan_many(real_call(WHORL_IRDFT, in, out, NULL, flags), rank, n, howmany,
                     (Embedding){inembed, istride, idist}, (Embedding){onembed, ostride, odist});
}

Plan *FFTW(plan_dft_c2r)(int rank, const int *n, Complex *in, Real *out, unsigned flags) {
    return plan_one(real_call(WHORL_IRDFT, in, out, NULL, flags), rank, n);
}

Plan *FFTW(plan_dft_c2r_1d)(int n0, Complex *in, Real *out, unsigned flags) {
    return FFTW(plan_dft_c2r)(1, (int[]){n0}, in, out, flags);
}

Plan *FFTW(plan_dft_c2r_2d)(int n0, int n1, Complex *in, Real *out, unsigned flags) {
    return FFTW(plan_dft_c2r)(2, (int[]){n0, n1}, in, out, flags);
}

Plan *FFTW(plan_dft_c2r_3d)(int n0, int n1, int n2, Complex *in, Real *out, unsigned flags) {
    return FFTW(plan_dft_c2r)(3, (int[]){n0, n1, n2}, in, out, flags);
}

Plan *FFTW(plan_many_r2r)(int rank, const int *n, int howmany, Real *in, const int *inembed, int istride, int idist,
                          Real *out, const int *onembed, int ostride, int odist, const Kind *kinds, unsigned flags) {
    return plan_many(real_call(WHORL_COPY, in, out, kinds, flags), rank, n, howmany,
                     (Embedding){inembed, istride, idist}, (Embedding){onembed, ostride, odist});
}

Plan *FFTW(plan_r2r)(int rank, const int *n, Real *in, Real *out, const Kind *kinds, unsigned flags) {
    return plan_one(real_call(WHORL_COPY, in, out, kinds, flags), rank, n);
}

Plan *FFTW(plan_r2r_1d)(int n0, Real *in, Real *out, Kind kind0, unsigned flags) {
    return FFTW(plan_r2r)(1, (int[]){n0}, in, out, (Kind[]){kind0}, flags);
}

Plan *FFTW(plan_r2r_2d)(int n0, int n1, Real *in, Real *out, Kind kind0, Kind kind1, unsigned flags) {
    return FFTW(plan_r2r)(2, (int[]){n0, n1}, in, out, (Kind[]){kind0, kind1}, flags);
}

Plan *FFTW(plan_r2r_3d)(int n0, int n1, int n2, Real *in, Real *out, Kind kind0, Kind kind1, Kind kind2,
                        unsigned flags) {
    return FFTW(plan_r2r)(3, (int[]){n0, n1, n2}, in, out, (Kind[]){kind0, kind1, kind2}, flags);
}
