/* Making, running and destroying plans. */
#include "layer.h"

#include <stdlib.h>

struct Plan {
    whorl_plan *plan;
    Pointers arrays;
    whorl_problem problem;
};

static _Atomic double time_limit;

static const whorl_kind r2r_kinds[] = {WHORL_R2HC, WHORL_HC2R, WHORL_DHT,  WHORL_DCT1, WHORL_DCT3, WHORL_DCT2,
                                       WHORL_DCT4, WHORL_DST1, WHORL_DST3, WHORL_DST2, WHORL_DST4};

static whorl_effort effort_of(unsigned flags) {
    return flags & ESTIMATE ? WHORL_ESTIMATE : flags & (PATIENT | EXHAUSTIVE) ? WHORL_PATIENT : WHORL_MEASURE;
}

/* Arrays that are NULL while planning have no distance yet, and any will do. */
static int64_t split_of(const Real *real, const Real *imaginary) {
    int64_t distance = (int64_t)((uintptr_t)imaginary - (uintptr_t)real) / (int64_t)sizeof(Real);
    return distance ? distance : INT64_C(1) << 44;
}

static void place(whorl_problem *problem, Pointers arrays) {
    problem->in_place = arrays.in == arrays.out;
    if (problem->in_split) problem->in_split = split_of(arrays.in, arrays.in_imaginary);
    if (problem->out_split) problem->out_split = split_of(arrays.out, arrays.out_imaginary);
}

/* Whorl can tell that two arrays are one only by their real parts. */
static bool shares_only_imaginary_parts(Pointers a) {
    bool in_is_shared = a.in_imaginary && (a.in_imaginary == a.out || a.in_imaginary == a.out_imaginary);
    return a.in != a.out && (in_is_shared || (a.out_imaginary && a.out_imaginary == a.in));
}

static bool describe_axes(whorl_problem *problem, Call call, int rank, const IoDim64 *dims) {
    for (int i = 0; i < rank; i++) {
        if (call.r2r_kinds && (unsigned)call.r2r_kinds[i] >= sizeof r2r_kinds / sizeof *r2r_kinds) return false;
        if (call.r2r_kinds) problem->kinds[i] = r2r_kinds[call.r2r_kinds[i]];
        problem->n[i] = dims[i].n;
        problem->in_stride[i] = dims[i].is;
        problem->out_stride[i] = dims[i].os;
    }
    problem->kind = call.kind == WHORL_COPY && rank > 0 ? 0 : call.kind;
    problem->input = call.kind == WHORL_COPY ? WHORL_REAL : WHORL_NATURAL;
    return call.kind != WHORL_COPY || rank == 0 || call.r2r_kinds;
}

Plan *plan_dimensions(Call call, int rank, const IoDim64 *dims, int batch_rank, const IoDim64 *batch) {
    if (rank < 0 || rank > WHORL_MAX_RANK || batch_rank < 0 || batch_rank > WHORL_MAX_RANK) return NULL;
    if (call.flags & WISDOM_ONLY || shares_only_imaginary_parts(call.arrays)) return NULL; /* there is no wisdom */
    Plan *plan = malloc(sizeof *plan);
    if (!plan) return NULL;
    *plan = (Plan){
        NULL,
        call.arrays,
        {.type = TYPE,
         .rank = rank ? rank : 1,
         .batch_rank = batch_rank,
         .n = {1},
         .in_split = call.is_split && call.kind != WHORL_RDFT,
         .out_split = call.is_split && call.kind != WHORL_IRDFT,
         .destroy_input = call.kind == WHORL_IRDFT && !(call.flags & PRESERVE_INPUT),
         .exact_strides = true,
         .threads = planner_threads(),
         .effort = effort_of(call.flags),
         .time_limit = time_limit,
         .timing_offset = (int)((uintptr_t)call.arrays.out % ALLOCATION_ALIGNMENT / sizeof(Real) * sizeof(Real))}};
    for (int i = 0; i < batch_rank; i++) {
        plan->problem.batch[i] = batch[i].n;
        plan->problem.in_distance[i] = batch[i].is;
        plan->problem.out_distance[i] = batch[i].os;
    }
    place(&plan->problem, call.arrays);
    if (describe_axes(&plan->problem, call, rank, dims) &&
        whorl_plan_create(&plan->plan, &plan->problem, NULL) == WHORL_OK)
        return plan;
    free(plan);
    return NULL;
}

/* FFTW forbids arrays that lie otherwise than the planned ones, but often gets them right, and cannot report an error.
 * So they get a plan of their own, from the cache after the first time. */
__attribute__((noinline)) static void execute_elsewhere(const Plan *plan, Pointers arrays) {
    whorl_problem problem = plan->problem;
    whorl_plan *other = NULL;
    problem.effort = WHORL_ESTIMATE;
    place(&problem, arrays);
    if (whorl_plan_create(&other, &problem, NULL) == WHORL_OK) whorl_execute(other, arrays.in, arrays.out);
    whorl_plan_destroy(other);
}

static void execute_on(const Plan *plan, Pointers arrays) {
    const whorl_problem *problem = &plan->problem;
    bool fits = (arrays.in == arrays.out) == problem->in_place &&
                (!problem->in_split || problem->in_split == split_of(arrays.in, arrays.in_imaginary)) &&
                (!problem->out_split || problem->out_split == split_of(arrays.out, arrays.out_imaginary));
    if (fits)
        whorl_execute(plan->plan, arrays.in, arrays.out);
    else
        execute_elsewhere(plan, arrays);
}

WHORL_API void FFTW(execute)(const Plan *plan) { whorl_execute(plan->plan, plan->arrays.in, plan->arrays.out); }
WHORL_API void FFTW(execute_dft)(const Plan *plan, Complex *in, Complex *out) {
    execute_on(plan, (Pointers){.in = (Real *)in, .out = (Real *)out});
}
WHORL_API void FFTW(execute_dft_r2c)(const Plan *plan, Real *in, Complex *out) {
    execute_on(plan, (Pointers){.in = in, .out = (Real *)out});
}
WHORL_API void FFTW(execute_dft_c2r)(const Plan *plan, Complex *in, Real *out) {
    execute_on(plan, (Pointers){.in = (Real *)in, .out = out});
}
WHORL_API void FFTW(execute_r2r)(const Plan *plan, Real *in, Real *out) {
    execute_on(plan, (Pointers){.in = in, .out = out});
}
WHORL_API void FFTW(execute_split_dft)(const Plan *plan, Real *ri, Real *ii, Real *ro, Real *io) {
    execute_on(plan, (Pointers){ri, ii, ro, io});
}
WHORL_API void FFTW(execute_split_dft_r2c)(const Plan *plan, Real *in, Real *ro, Real *io) {
    execute_on(plan, (Pointers){in, NULL, ro, io});
}
WHORL_API void FFTW(execute_split_dft_c2r)(const Plan *plan, Real *ri, Real *ii, Real *out) {
    execute_on(plan, (Pointers){ri, ii, out, NULL});
}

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
