/* FFTW's interface, as a thin layer on whorl.h. These files are compiled once for each precision. */
#pragma once

#include "whorl.h"

#ifdef WHORL_FFTW_SINGLE
#define FFTW(name) fftwf_##name
#define TYPE WHORL_F32
typedef float Real;
#else
#define FFTW(name) fftw_##name
#define TYPE WHORL_F64
typedef double Real;
#endif

typedef Real Complex[2];
typedef struct Plan Plan;

/* The values and layouts that FFTW's header gives programs. */
enum { FORWARD = -1 };
enum { EXHAUSTIVE = 1 << 3, PRESERVE_INPUT = 1 << 4, PATIENT = 1 << 5, ESTIMATE = 1 << 6, WISDOM_ONLY = 1 << 21 };
enum { ALLOCATION_ALIGNMENT = 64 };

typedef struct {
    int n, is, os;
} IoDim;

typedef struct {
    ptrdiff_t n, is, os;
} IoDim64;

/* The imaginary pointers are NULL but for split arrays. */
typedef struct {
    Real *in, *in_imaginary, *out, *out_imaginary;
} Pointers;

/* What all the planners have in common. */
typedef struct {
    whorl_kind kind; /* WHORL_COPY if r2r_kinds has them */
    const int *r2r_kinds;
    bool is_split;
    Pointers arrays;
    unsigned flags;
} Call;

static inline Call dft_call(Complex *in, Complex *out, int sign, unsigned flags) {
    return (Call){sign == FORWARD ? WHORL_DFT : WHORL_IDFT, .arrays = {.in = (Real *)in, .out = (Real *)out},
                  .flags = flags};
}

static inline Call real_call(whorl_kind kind, void *in, void *out, const int *r2r_kinds, unsigned flags) {
    return (Call){kind, r2r_kinds, false, {.in = in, .out = out}, flags};
}

Plan *plan_dimensions(Call call, int rank, const IoDim64 *dims, int batch_rank, const IoDim64 *batch);

int planner_threads(void);
