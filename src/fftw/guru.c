/* The guru planners: any strides, in 32 or 64 bits. */
#include "layer.h"

static Plan *plan_narrow(Call call, int rank, const IoDim *dims, int batch_rank, const IoDim *batch) {
    IoDim64 wide_dims[WHORL_MAX_RANK], wide_batch[WHORL_MAX_RANK];
    if (rank > WHORL_MAX_RANK || batch_rank > WHORL_MAX_RANK) return NULL;
    for (int i = 0; i < rank; i++) wide_dims[i] = (IoDim64){dims[i].n, dims[i].is, dims[i].os};
    for (int i = 0; i < batch_rank; i++) wide_batch[i] = (IoDim64){batch[i].n, batch[i].is, batch[i].os};
    return plan_dimensions(call, rank, wide_dims, batch_rank, wide_batch);
}

static Call split_call(whorl_kind kind, Pointers arrays, unsigned flags) {
    return (Call){kind, NULL, true, arrays, flags};
}

/* Defines a planner in both widths. The arguments after the call are its own parameters. */
#define GURU(name, call, ...)                                                                                          \
    Plan *FFTW(plan_guru_##name)(int rank, const IoDim *dims, int batch_rank, const IoDim *batch, __VA_ARGS__,         \
                                 unsigned flags) {                                                                     \
        return plan_narrow(call, rank, dims, batch_rank, batch);                                                       \
    }                                                                                                                  \
    Plan *FFTW(plan_guru64_##name)(int rank, const IoDim64 *dims, int batch_rank, const IoDim64 *batch, __VA_ARGS__,   \
                                   unsigned flags) {                                                                   \
        return plan_dimensions(call, rank, dims, batch_rank, batch);                                                   \
    }

GURU(dft, dft_call(in, out, sign, flags), Complex *in, Complex *out, int sign)
GURU(dft_r2c, real_call(WHORL_RDFT, in, out, NULL, flags), Real *in, Complex *out)
GURU(dft_c2r, real_call(WHORL_IRDFT, in, out, NULL, flags), Complex *in, Real *out)
GURU(r2r, real_call(WHORL_COPY, in, out, kinds, flags), Real *in, Real *out, const Kind *kinds)
GURU(split_dft, split_call(WHORL_DFT, (Pointers){ri, ii, ro, io}, flags), Real *ri, Real *ii, Real *ro, Real *io)
GURU(split_dft_r2c, split_call(WHORL_RDFT, (Pointers){in, NULL, ro, io}, flags), Real *in, Real *ro, Real *io)
GURU(split_dft_c2r, split_call(WHORL_IRDFT, (Pointers){ri, ii, out, NULL}, flags), Real *ri, Real *ii, Real *out)
