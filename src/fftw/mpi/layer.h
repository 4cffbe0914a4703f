/* FFTW's MPI interface, as a thin layer on whorl_mpi.h. */
#pragma once

#include "fftw/layer.h"
#include "whorl_mpi.h"

#pragma GCC visibility push(default)
#include "fftw3-mpi.h"
#pragma GCC visibility pop

/* The axes of a problem, and after them one for its tuples. A rank past the limit leaves none, which is refused. */
static inline void set_axes(whorl_problem *problem, int rank, const ptrdiff_t *n, ptrdiff_t howmany) {
    if (rank < 1 || rank >= WHORL_MAX_RANK - 1) return;
    for (int i = 0; i < rank; i++) problem->n[i] = n[i];
    problem->n[rank] = howmany;
    problem->kinds[rank] = WHORL_COPY;
    problem->rank = rank + 1;
}

static inline whorl_distribution slabs_of(ptrdiff_t block, bool is_transposed) {
    return (whorl_distribution){is_transposed ? WHORL_TRANSPOSED : WHORL_SLABS, block};
}

/* Scrambled is transposed. */
static inline whorl_dist_options line_options(unsigned flags) {
    return (whorl_dist_options){slabs_of(0, flags & FFTW_MPI_SCRAMBLED_IN),
                                slabs_of(0, flags & FFTW_MPI_SCRAMBLED_OUT)};
}

/* Both are empty if the problem is refused. */
static inline void find_shares(whorl_share shares[2], const whorl_problem *problem, const whorl_dist_options *options,
                               MPI_Comm comm) {
    int rank = 0, ranks = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    if (whorl_shares_of(&shares[0], &shares[1], problem, options, rank, ranks, NULL))
        shares[0] = shares[1] = (whorl_share){0};
}
