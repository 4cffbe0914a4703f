/* Which slab a rank holds. Whorl keeps its own buffers, so an array needs room only for its two ends. */
#include "fftw/mpi/layer.h"

static ptrdiff_t room_for(const whorl_share shares[2]) {
    int64_t room = shares[0].room > shares[1].room ? shares[0].room : shares[1].room;
    return room ? room : 1; /* so that malloc gives a pointer of its own */
}

static void tell_slab(const whorl_share *share, int axis, int64_t row, ptrdiff_t *count, ptrdiff_t *start) {
    *count = share->count[axis] * row;
    *start = *count ? share->first[axis] * row : 0;
}

ptrdiff_t FFTW(mpi_local_size_many_transposed)(int rnk, const ptrdiff_t *n, ptrdiff_t howmany, ptrdiff_t block0,
                                               ptrdiff_t block1, MPI_Comm comm, ptrdiff_t *local_n0,
                                               ptrdiff_t *local_0_start, ptrdiff_t *local_n1,
                                               ptrdiff_t *local_1_start) {
    whorl_problem problem = {0};
    whorl_share shares[2];
    set_axes(&problem, rnk, n, howmany);
    if (rnk == 1) block0 = block1 = FFTW_MPI_DEFAULT_BLOCK; /* as in its plans */
    find_shares(shares, &problem, &(whorl_dist_options){slabs_of(block0, false), slabs_of(block1, rnk > 1)}, comm);
    tell_slab(&shares[0], 0, 1, local_n0, local_0_start);
    tell_slab(&shares[1], rnk > 1, 1, local_n1, local_1_start);
    return room_for(shares);
}

ptrdiff_t FFTW(mpi_local_size_many)(int rnk, const ptrdiff_t *n, ptrdiff_t howmany, ptrdiff_t block0, MPI_Comm comm,
                                    ptrdiff_t *local_n0, ptrdiff_t *local_0_start) {
    ptrdiff_t unused[2];
    return FFTW(mpi_local_size_many_transposed)(rnk, n, howmany, block0, FFTW_MPI_DEFAULT_BLOCK, comm, local_n0,
                                                local_0_start, &unused[0], &unused[1]);
}

#define LOCAL_SIZE(name, parameters, rank, n)                                                                          \
    ptrdiff_t FFTW(name)(EACH parameters, MPI_Comm comm, ptrdiff_t * local_n0, ptrdiff_t * local_0_start) {            \
        return FFTW(mpi_local_size_many)(rank, n, 1, FFTW_MPI_DEFAULT_BLOCK, comm, local_n0, local_0_start);           \
    }                                                                                                                  \
    ptrdiff_t FFTW(name##_transposed)(EACH parameters, MPI_Comm comm, ptrdiff_t * local_n0, ptrdiff_t * local_0_start, \
                                      ptrdiff_t * local_n1, ptrdiff_t * local_1_start) {                               \
        return FFTW(mpi_local_size_many_transposed)(rank, n, 1, FFTW_MPI_DEFAULT_BLOCK, FFTW_MPI_DEFAULT_BLOCK, comm,  \
                                                    local_n0, local_0_start, local_n1, local_1_start);                 \
    }

LOCAL_SIZE(mpi_local_size, (int rnk, const ptrdiff_t *n), rnk, n)
LOCAL_SIZE(mpi_local_size_2d, (ptrdiff_t n0, ptrdiff_t n1), 2, ((ptrdiff_t[]){n0, n1}))
LOCAL_SIZE(mpi_local_size_3d, (ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2), 3, ((ptrdiff_t[]){n0, n1, n2}))

ptrdiff_t FFTW(mpi_local_size_many_1d)(ptrdiff_t n0, ptrdiff_t howmany, MPI_Comm comm, int sign, unsigned flags,
                                       ptrdiff_t *local_ni, ptrdiff_t *local_i_start, ptrdiff_t *local_no,
                                       ptrdiff_t *local_o_start) {
    whorl_problem problem = {.kinds = {sign == FFTW_FORWARD ? WHORL_DFT : WHORL_IDFT}};
    whorl_dist_options options = line_options(flags);
    whorl_share shares[2];
    set_axes(&problem, 1, &n0, howmany);
    find_shares(shares, &problem, &options, comm);
    bool is_folded[] = {shares[0].axes > problem.rank, shares[1].axes > problem.rank};
    tell_slab(&shares[0], is_folded[0], is_folded[0] ? shares[0].n[0] : 1, local_ni, local_i_start);
    tell_slab(&shares[1], is_folded[1], is_folded[1] ? shares[1].n[0] : 1, local_no, local_o_start);
    return room_for(shares);
}

ptrdiff_t FFTW(mpi_local_size_1d)(ptrdiff_t n0, MPI_Comm comm, int sign, unsigned flags, ptrdiff_t *local_ni,
                                  ptrdiff_t *local_i_start, ptrdiff_t *local_no, ptrdiff_t *local_o_start) {
    return FFTW(mpi_local_size_many_1d)(n0, 1, comm, sign, flags, local_ni, local_i_start, local_no, local_o_start);
}
