/* FFTW's interface for complex transforms, on whorl.h. It is compiled once for each precision. */
#include "whorl.h"

#include <stdlib.h>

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

/* The values that FFTW's header gives programs. */
enum { FORWARD = -1, BACKWARD = 1 };
enum { EXHAUSTIVE = 1 << 3, PATIENT = 1 << 5, ESTIMATE = 1 << 6, WISDOM_ONLY = 1 << 21 };
enum { ALIGNMENT_CLASS = 16, ALLOCATION_ALIGNMENT = 64 };

typedef struct {
    whorl_plan *plan;
    Complex *in, *out;
} Plan;

static _Atomic double time_limit;

static whorl_effort effort_of(unsigned flags) {
    return flags & ESTIMATE ? WHORL_ESTIMATE : flags & (PATIENT | EXHAUSTIVE) ? WHORL_PATIENT : WHORL_MEASURE;
}

/* False if a stride overflows. */
static bool fill_strides(int64_t *strides, int rank, const int *sizes, int innermost) {
    strides[rank - 1] = innermost;
    for (int i = rank - 1; i > 0; i--)
        if (__builtin_mul_overflow(strides[i], sizes[i], &strides[i - 1])) return false;
    return true;
}

WHORL_API Plan *FFTW(plan_many_dft)(int rank, const int *n, int howmany, Complex *in, const int *inembed, int istride,
                                    int idist, Complex *out, const int *onembed, int ostride, int odist, int sign,
                                    unsigned flags) {
    /* There is no wisdom to plan from. */
    if (rank < 0 || rank > WHORL_MAX_RANK || (sign != FORWARD && sign != BACKWARD) || flags & WISDOM_ONLY) return NULL;
    whorl_problem problem = {.kind = sign == FORWARD ? WHORL_DFT : WHORL_IDFT,
                             .type = TYPE,
                             .rank = rank ? rank : 1,
                             .n = {1},
                             .batch_rank = 1,
                             .batch = {howmany},
                             .in_distance = {idist},
                             .out_distance = {odist},
                             .in_place = in == out,
                             .effort = effort_of(flags),
                             .time_limit = time_limit,
                             .timing_offset =
                                 (int)((uintptr_t)out % ALLOCATION_ALIGNMENT / sizeof(Real) * sizeof(Real))};
    for (int i = 0; i < rank; i++) problem.n[i] = n[i];
    if (!fill_strides(problem.in_stride, problem.rank, inembed ? inembed : n, istride)) return NULL;
    if (!fill_strides(problem.out_stride, problem.rank, onembed ? onembed : n, ostride)) return NULL;
    Plan *plan = malloc(sizeof *plan);
    if (!plan) return NULL;
    *plan = (Plan){NULL, in, out};
    if (whorl_plan_create(&plan->plan, &problem, NULL) == WHORL_OK) return plan;
    free(plan);
    return NULL;
}

WHORL_API Plan *FFTW(plan_dft)(int rank, const int *n, Complex *in, Complex *out, int sign, unsigned flags) {
    return FFTW(plan_many_dft)(rank, n, 1, in, NULL, 1, 0, out, NULL, 1, 0, sign, flags);
}

WHORL_API Plan *FFTW(plan_dft_1d)(int n, Complex *in, Complex *out, int sign, unsigned flags) {
    return FFTW(plan_dft)(1, &n, in, out, sign, flags);
}

WHORL_API Plan *FFTW(plan_dft_2d)(int n0, int n1, Complex *in, Complex *out, int sign, unsigned flags) {
    return FFTW(plan_dft)(2, (int[]){n0, n1}, in, out, sign, flags);
}

WHORL_API Plan *FFTW(plan_dft_3d)(int n0, int n1, int n2, Complex *in, Complex *out, int sign, unsigned flags) {
    return FFTW(plan_dft)(3, (int[]){n0, n1, n2}, in, out, sign, flags);
}

WHORL_API void FFTW(execute)(const Plan *plan) { whorl_execute(plan->plan, plan->in, plan->out); }

WHORL_API void FFTW(execute_dft)(const Plan *plan, Complex *in, Complex *out) { whorl_execute(plan->plan, in, out); }

WHORL_API void FFTW(destroy_plan)(Plan *plan) {
    if (plan) whorl_plan_destroy(plan->plan);
    free(plan);
}

WHORL_API void FFTW(cleanup)(void) { whorl_cache_clear(); }

/* A negative limit is none in FFTW, and here the effort's own. */
WHORL_API void FFTW(set_timelimit)(double seconds) {
    static const double NO_TIME = 1e-9;
    time_limit = seconds > 0 ? seconds : seconds == 0 ? NO_TIME : 0;
}

WHORL_API void *FFTW(malloc)(size_t bytes) {
    void *memory = NULL;
    return posix_memalign(&memory, ALLOCATION_ALIGNMENT, bytes) == 0 ? memory : NULL;
}

WHORL_API Real *FFTW(alloc_real)(size_t n) {
    return n > SIZE_MAX / sizeof(Real) ? NULL : FFTW(malloc)(n * sizeof(Real));
}

WHORL_API Complex *FFTW(alloc_complex)(size_t n) {
    return n > SIZE_MAX / sizeof(Complex) ? NULL : FFTW(malloc)(n * sizeof(Complex));
}

WHORL_API void FFTW(free)(void *memory) { free(memory); }

WHORL_API int FFTW(alignment_of)(Real *array) { return (int)((uintptr_t)array % ALIGNMENT_CLASS); }
