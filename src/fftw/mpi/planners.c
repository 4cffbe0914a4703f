/* Making and running distributed plans. The main library destroys them. */
#include "fftw/mpi/layer.h"

#include <stdlib.h>

typedef struct {
    Plan plan;
    whorl_dist_options options;
    MPI_Comm comm;
} MpiPlan;

/* As in the main library, arrays that are in place though the planned ones were not, or the reverse, still get a
 * result. */
static void execute_on(const Plan *serial, const void *in, void *out) {
    const MpiPlan *plan = (const MpiPlan *)serial;
    if (whorl_dist_execute(plan->plan.distributed, in, out) == WHORL_OK) return;
    whorl_problem problem = plan->plan.problem;
    whorl_dist_plan *other = NULL;
    whorl_error error;
    problem.in_place = in == out;
    problem.effort = WHORL_ESTIMATE;
    problem.wisdom = WHORL_USE_WISDOM;
    if (whorl_mpi_plan_create(&other, &problem, &plan->options, plan->comm, &error) ||
        whorl_dist_execute(other, in, out))
        fprintf(stderr, "whorl: a plan cannot run on these arrays: %s\n", error.status ? error.message : "one is NULL");
    whorl_dist_destroy(other);
}

static void release(Plan *plan) {
    int has_ended = 0;
    whorl_dist_destroy(plan->distributed);
    MPI_Finalized(&has_ended);
    if (!has_ended) MPI_Comm_free(&((MpiPlan *)plan)->comm);
}

/* A rank with no memory or a wrong argument still plans, with no problem, so that all fail together. */
static Plan *plan_together(Call call, whorl_problem *problem, const whorl_dist_options *options, bool is_valid,
                           MPI_Comm comm) {
    MpiPlan *plan = malloc(sizeof *plan);
    whorl_dist_plan *distributed = NULL;
    problem->in_place = call.arrays.in == call.arrays.out;
    if (whorl_mpi_plan_create(&distributed, plan && is_valid ? problem : NULL, options, comm, NULL) || !plan) {
        free(plan);
        return NULL;
    }
    *plan = (MpiPlan){{NULL, call.arrays, 1, *problem, distributed, execute_on, release}, *options};
    MPI_Comm_dup(comm, &plan->comm);
    return &plan->plan;
}

/* Real rows are padded to the length of their spectrum, also out of place. */
static void pad_rows(whorl_distribution *real, const whorl_problem *problem) {
    int last = problem->rank - 2, outer = real->spread == WHORL_TRANSPOSED;
    uint64_t next = 1; /* sizes that overflow are refused anyway */
    for (int i = problem->rank - 1; i >= 0; i--) {
        int axis = i > 1 ? i : i ^ outer;
        real->stride[axis] = (int64_t)next;
        next *= (uint64_t)(axis == last ? problem->n[axis] / 2 * 2 + 2 : problem->n[axis]);
    }
}

static Plan *plan_slabs(Call call, int rank, const ptrdiff_t *n, ptrdiff_t howmany, ptrdiff_t in_block,
                        ptrdiff_t out_block, MPI_Comm comm) {
    whorl_problem problem = {0};
    set_axes(&problem, rank, n, howmany);
    bool is_valid = problem.rank && FFTW(whorl_settle)(&problem, call, rank),
         halves = call.kind == WHORL_RDFT || call.kind == WHORL_IRDFT;
    for (int i = 0; i < rank && is_valid && call.kind != WHORL_COPY; i++)
        problem.kinds[i] = !halves || i == rank - 1 ? call.kind : call.kind == WHORL_RDFT ? WHORL_DFT : WHORL_IDFT;
    problem.kind = 0;
    whorl_dist_options options = {slabs_of(in_block, call.flags & FFTW_MPI_TRANSPOSED_IN),
                                  slabs_of(out_block, call.flags & FFTW_MPI_TRANSPOSED_OUT)};
    if (rank == 1) options = line_options(call.flags);
    whorl_distribution *real = call.kind == WHORL_RDFT ? &options.in : &options.out;
    is_valid &= !halves || rank > 1 + (real->spread == WHORL_TRANSPOSED);
    if (halves && is_valid) pad_rows(real, &problem);
    return plan_together(call, &problem, &options, is_valid, comm);
}

/* The last two arguments are a planner's own parameters, each with its comma, and its Call. */
#define BY_RANK(name, In, Out, parameters, call)                                                                       \
    Plan *FFTW(mpi_plan_many_##name)(int rnk, const ptrdiff_t *n, ptrdiff_t howmany, ptrdiff_t iblock,                 \
                                     ptrdiff_t oblock, In in, Out out, MPI_Comm comm,                                  \
                                     EACH parameters unsigned flags) {                                                 \
        return plan_slabs(call, rnk, n, howmany, iblock, oblock, comm);                                                \
    }                                                                                                                  \
    Plan *FFTW(mpi_plan_##name)(int rnk, const ptrdiff_t *n, In in, Out out, MPI_Comm comm,                            \
                                EACH parameters unsigned flags) {                                                      \
        return plan_slabs(call, rnk, n, 1, 0, 0, comm);                                                                \
    }                                                                                                                  \
    void FFTW(mpi_execute_##name)(Plan * p, In in, Out out) { execute_on(p, in, out); }

#define BY_SIZES(name, In, Out, parameters, call)                                                                      \
    BY_RANK(name, In, Out, parameters, call)                                                                           \
    Plan *FFTW(mpi_plan_##name##_2d)(ptrdiff_t n0, ptrdiff_t n1, In in, Out out, MPI_Comm comm,                        \
                                     EACH parameters unsigned flags) {                                                 \
        return plan_slabs(call, 2, (ptrdiff_t[]){n0, n1}, 1, 0, 0, comm);                                              \
    }                                                                                                                  \
    Plan *FFTW(mpi_plan_##name##_3d)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2, In in, Out out, MPI_Comm comm,          \
                                     EACH parameters unsigned flags) {                                                 \
        return plan_slabs(call, 3, (ptrdiff_t[]){n0, n1, n2}, 1, 0, 0, comm);                                          \
    }

BY_SIZES(dft, Complex *, Complex *, (int sign, ), dft_call(in, out, sign, flags))
BY_SIZES(dft_r2c, Real *, Complex *, (), real_call(WHORL_RDFT, in, out, NULL, flags))
BY_SIZES(dft_c2r, Complex *, Real *, (), real_call(WHORL_IRDFT, in, out, NULL, flags))
BY_RANK(r2r, Real *, Real *, (const Kind *kind, ), real_call(WHORL_COPY, in, out, kind, flags))

Plan *FFTW(mpi_plan_dft_1d)(ptrdiff_t n0, Complex *in, Complex *out, MPI_Comm comm, int sign, unsigned flags) {
    return FFTW(mpi_plan_dft)(1, &n0, in, out, comm, sign, flags);
}

Plan *FFTW(mpi_plan_r2r_2d)(ptrdiff_t n0, ptrdiff_t n1, Real *in, Real *out, MPI_Comm comm, Kind kind0, Kind kind1,
                            unsigned flags) {
    return FFTW(mpi_plan_r2r)(2, (ptrdiff_t[]){n0, n1}, in, out, comm, (Kind[]){kind0, kind1}, flags);
}

Plan *FFTW(mpi_plan_r2r_3d)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2, Real *in, Real *out, MPI_Comm comm, Kind kind0,
                            Kind kind1, Kind kind2, unsigned flags) {
    return FFTW(mpi_plan_r2r)(3, (ptrdiff_t[]){n0, n1, n2}, in, out, comm, (Kind[]){kind0, kind1, kind2}, flags);
}

/* Here the flags say that a rank's own part is stored the other way round. */
Plan *FFTW(mpi_plan_many_transpose)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t howmany, ptrdiff_t block0, ptrdiff_t block1,
                                    Real *in, Real *out, MPI_Comm comm, unsigned flags) {
    Call call = real_call(WHORL_COPY, in, out, NULL, flags);
    whorl_problem problem = {.n = {n0, n1, howmany}, .rank = 3};
    whorl_dist_options options = {slabs_of(block0, false), slabs_of(block1, true)};
    whorl_share shares[2];
    FFTW(whorl_settle)(&problem, call, 0);
    find_shares(shares, &problem, &options, comm);
    for (int side = 0; side < 2; side++) {
        int64_t *stride = side ? options.out.stride : options.in.stride;
        if (!(flags & (side ? FFTW_MPI_TRANSPOSED_OUT : FFTW_MPI_TRANSPOSED_IN)) || !shares[side].elements) continue;
        stride[2] = 1;
        stride[side] = howmany;
        stride[!side] = shares[side].count[side] * howmany;
    }
    return plan_together(call, &problem, &options, true, comm);
}

Plan *FFTW(mpi_plan_transpose)(ptrdiff_t n0, ptrdiff_t n1, Real *in, Real *out, MPI_Comm comm, unsigned flags) {
    return FFTW(mpi_plan_many_transpose)(n0, n1, 1, FFTW_MPI_DEFAULT_BLOCK, FFTW_MPI_DEFAULT_BLOCK, in, out, comm,
                                         flags);
}

void FFTW(mpi_init)(void) {} /* there is nothing to set up */
void FFTW(mpi_cleanup)(void) { FFTW(cleanup)(); }
void FFTW(mpi_gather_wisdom)(MPI_Comm comm) { whorl_mpi_wisdom_gather(TYPE, comm); }
void FFTW(mpi_broadcast_wisdom)(MPI_Comm comm) { whorl_mpi_wisdom_broadcast(TYPE, comm); }
