/* FFTW's interface, as a thin layer on whorl.h. These files are compiled once for each precision. */
#pragma once

#include "whorl_dist.h"

#include <stdio.h>

#pragma GCC visibility push(default)
#include "fftw3.h"
#pragma GCC visibility pop

#ifdef WHORL_FFTW_SINGLE
#define FFTW(name) fftwf_##name
#define FORTRAN(name) sfftw_##name
#define FORTRAN_PREFIX "sfftw_"
#define SYSTEM_WISDOM "/etc/fftw/wisdomf"
#define TYPE WHORL_F32
typedef float Real;
#else
#define FFTW(name) fftw_##name
#define FORTRAN(name) dfftw_##name
#define FORTRAN_PREFIX "dfftw_"
#define SYSTEM_WISDOM "/etc/fftw/wisdom"
#define TYPE WHORL_F64
typedef double Real;
#endif

/* Starts the definition of a legacy Fortran subroutine. Compilers append one underscore to its name, or two. */
#define SUBROUTINE(name, ...)                                                                                          \
    WHORL_API void FORTRAN(name##__)(__VA_ARGS__) __attribute__((alias(FORTRAN_PREFIX #name "_")));                    \
    WHORL_API void FORTRAN(name##_)(__VA_ARGS__)

/* Takes the parentheses off a list of arguments. */
#define EACH(...) __VA_ARGS__

typedef FFTW(complex) Complex;
typedef FFTW(iodim) IoDim;
typedef FFTW(iodim64) IoDim64;
typedef FFTW(r2r_kind) Kind;

enum { ALLOCATION_ALIGNMENT = 64 };

/* The imaginary pointers are NULL but for split arrays. */
typedef struct {
    Real *in, *in_imaginary, *out, *out_imaginary;
} Pointers;

typedef struct FFTW(plan_s) {
    whorl_plan *plan;
    Pointers arrays;
    _Atomic long copies;
    whorl_problem problem;
    /* In place of the plan, from the _mpi library. */
    whorl_dist_plan *distributed;
    void (*execute_distributed)(const struct FFTW(plan_s) *, const void *in, void *out);
    void (*release_distributed)(struct FFTW(plan_s) *);
} Plan;

/* What all the planners have in common. */
typedef struct {
    whorl_kind kind; /* WHORL_COPY if r2r_kinds has them */
    const Kind *r2r_kinds;
    bool is_split;
    Pointers arrays;
    unsigned flags;
} Call;

static inline Call dft_call(Complex *in, Complex *out, int sign, unsigned flags) {
    return (Call){sign == FFTW_FORWARD ? WHORL_DFT : WHORL_IDFT, .arrays = {.in = (Real *)in, .out = (Real *)out},
                  .flags = flags};
}

static inline Call real_call(whorl_kind kind, void *in, void *out, const Kind *r2r_kinds, unsigned flags) {
    return (Call){kind, r2r_kinds, false, {.in = in, .out = out}, flags};
}

Plan *plan_dimensions(Call call, int rank, const IoDim64 *dims, int batch_rank, const IoDim64 *batch);

/* Arrays that are NULL while planning have no distance yet, and any will do. */
static inline int64_t split_of(const Real *real, const Real *imaginary) {
    int64_t distance = (int64_t)((uintptr_t)imaginary - (uintptr_t)real) / (int64_t)sizeof(Real);
    return distance ? distance : INT64_C(1) << 44;
}

/* Says in the problem how the arrays lie to each other. */
void place(whorl_problem *problem, Pointers arrays);

/* Imports the file that WHORL_WISDOM names, unless that was done since wisdom was last forgotten. */
void import_named_wisdom(void);

/* The planner's thread count. It is exported for the _threads and _omp libraries alone. */
WHORL_API extern _Atomic int FFTW(whorl_threads);

/* Gives a problem the planner's settings, and any r2r kinds; false if one of those is none. For the _mpi library. */
WHORL_API bool FFTW(whorl_settle)(whorl_problem *problem, Call call, int rank);
