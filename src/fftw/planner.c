/* What all planners end in, the planner's settings, and a plan's life. */
#include "layer.h"

#include <stdlib.h>

_Atomic int FFTW(whorl_threads) = 1;
static _Atomic double time_limit = FFTW_NO_TIMELIMIT;

static const whorl_kind r2r_kinds[] = {WHORL_R2HC, WHORL_HC2R, WHORL_DHT,  WHORL_DCT1, WHORL_DCT3, WHORL_DCT2,
                                       WHORL_DCT4, WHORL_DST1, WHORL_DST3, WHORL_DST2, WHORL_DST4};

/* FFTW's limit only ever shortens planning. What is left of it may not deserve the effort's name in the wisdom. */
static void set_effort(whorl_problem *problem, unsigned flags) {
    static const double usual[] = {[WHORL_MEASURE] = WHORL_MEASURE_SECONDS, [WHORL_PATIENT] = WHORL_PATIENT_SECONDS};
    static const double LEAST_SHARE = 0.1;
    double limit = time_limit;
    int effort = flags & FFTW_ESTIMATE                      ? WHORL_ESTIMATE
                 : flags & (FFTW_PATIENT | FFTW_EXHAUSTIVE) ? WHORL_PATIENT
                                                            : WHORL_MEASURE;
    while (effort != WHORL_ESTIMATE && limit >= 0 && limit < LEAST_SHARE * usual[effort]) effort--;
    problem->effort = (whorl_effort)effort;
    if (limit > 0 && limit < usual[effort]) problem->time_limit = limit;
}

void place(whorl_problem *problem, Pointers arrays) {
    problem->in_place = arrays.in == arrays.out;
    if (problem->in_split) problem->in_split = split_of(arrays.in, arrays.in_imaginary);
    if (problem->out_split) problem->out_split = split_of(arrays.out, arrays.out_imaginary);
}

/* Whorl can tell that two arrays are one only by their real parts. */
static bool shares_only_imaginary_parts(Pointers a) {
    bool in_is_shared = a.in_imaginary && (a.in_imaginary == a.out || a.in_imaginary == a.out_imaginary);
    return a.in != a.out && (in_is_shared || (a.out_imaginary && a.out_imaginary == a.in));
}

bool FFTW(whorl_settle)(whorl_problem *problem, Call call, int rank) {
    import_named_wisdom();
    set_effort(problem, call.flags);
    problem->type = TYPE;
    problem->threads = FFTW(whorl_threads);
    problem->wisdom = call.flags & FFTW_WISDOM_ONLY ? WHORL_ONLY_WISDOM : WHORL_ADD_WISDOM;
    problem->destroy_input = call.kind == WHORL_IRDFT && !(call.flags & FFTW_PRESERVE_INPUT);
    problem->timing_offset = (int)((uintptr_t)call.arrays.out % ALLOCATION_ALIGNMENT / sizeof(Real) * sizeof(Real));
    problem->kind = call.kind == WHORL_COPY && rank > 0 ? 0 : call.kind;
    problem->input = call.kind == WHORL_COPY ? WHORL_REAL : WHORL_NATURAL;
    for (int i = 0; i < rank && call.r2r_kinds; i++) {
        if ((unsigned)call.r2r_kinds[i] >= sizeof r2r_kinds / sizeof *r2r_kinds) return false;
        problem->kinds[i] = r2r_kinds[call.r2r_kinds[i]];
    }
    return call.kind != WHORL_COPY || rank == 0 || call.r2r_kinds;
}

Plan *plan_dimensions(Call call, int rank, const IoDim64 *dims, int batch_rank, const IoDim64 *batch) {
    if (rank < 0 || rank > WHORL_MAX_RANK || batch_rank < 0 || batch_rank > WHORL_MAX_RANK) return NULL;
    if (shares_only_imaginary_parts(call.arrays)) return NULL;
    Plan *plan = malloc(sizeof *plan);
    if (!plan) return NULL;
    *plan = (Plan){NULL,
                   call.arrays,
                   1,
                   {.rank = rank ? rank : 1,
                    .batch_rank = batch_rank,
                    .n = {1},
                    .in_split = call.is_split && call.kind != WHORL_RDFT,
                    .out_split = call.is_split && call.kind != WHORL_IRDFT,
                    .exact_strides = true}};
    for (int i = 0; i < rank; i++) {
        plan->problem.n[i] = dims[i].n;
        plan->problem.in_stride[i] = dims[i].is;
        plan->problem.out_stride[i] = dims[i].os;
    }
    for (int i = 0; i < batch_rank; i++) {
        plan->problem.batch[i] = batch[i].n;
        plan->problem.in_distance[i] = batch[i].is;
        plan->problem.out_distance[i] = batch[i].os;
    }
    place(&plan->problem, call.arrays);
    if (FFTW(whorl_settle)(&plan->problem, call, rank) &&
        whorl_plan_create(&plan->plan, &plan->problem, NULL) == WHORL_OK)
        return plan;
    free(plan);
    return NULL;
}

Plan *FFTW(copy_plan)(Plan *plan) {
    if (plan) plan->copies++;
    return plan;
}

void FFTW(destroy_plan)(Plan *plan) {
    if (!plan || --plan->copies > 0) return;
    whorl_plan_destroy(plan->plan);
    if (plan->distributed) plan->release_distributed(plan);
    free(plan);
}

void FFTW(set_timelimit)(double seconds) { time_limit = seconds; }

void FFTW(cleanup)(void) {
    FFTW(whorl_threads) = 1;
    time_limit = FFTW_NO_TIMELIMIT;
    FFTW(forget_wisdom)();
    whorl_cache_clear();
}
