/* Whorl's distributed plans, apart from what needs MPI. Programs include whorl_mpi.h. docs/mpi.md is the manual. */
#ifndef WHORL_DIST_H
#define WHORL_DIST_H

#include "whorl.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum whorl_spread {
    WHORL_SLABS = 0,      /* in blocks along the first axis of n */
    WHORL_TRANSPOSED = 1, /* along the second, which is stored before the first. One axis is folded into two */
    WHORL_GRID = 2,       /* over a grid of ranks: pencils, or cyclic and block-cyclic data */
    WHORL_BRICKS = 3,     /* each rank names a box of its own */
    WHORL_ANY_SPREAD = 4, /* as saves the most exchanges; whorl_dist_share tells how */
} whorl_spread;

/* Which rank holds which elements of an array. Its axes are the batch's, and then those of n. */
typedef struct whorl_distribution {
    whorl_spread spread;
    int64_t slab;                  /* SLABS, TRANSPOSED: each rank's rows; 0 for the fewest that will do */
    int64_t ranks[WHORL_MAX_RANK]; /* GRID: along each axis, numbered in row-major order; 0 means 1 */
    int64_t block[WHORL_MAX_RANK]; /* GRID: dealt out in turn; 0 for one block each, 1 for cyclic data */
    int64_t first[WHORL_MAX_RANK], count[WHORL_MAX_RANK]; /* BRICKS: this rank's */
    int64_t stride[WHORL_MAX_RANK];                       /* of this rank's array, in elements; zeros for no gaps */
} whorl_distribution;

typedef enum whorl_exchange {
    WHORL_ANY_EXCHANGE = 0,
    WHORL_ALL_TO_ALL = 1,
    WHORL_PAIRWISE = 2,
    WHORL_SHARED = 3, /* memory, where all partners are on one node; elsewhere pairwise */
} whorl_exchange;

/* For an axis that has to be cut. */
typedef enum whorl_algorithm {
    WHORL_ANY_ALGORITHM = 0,
    WHORL_TRANSPOSING = 1,
    WHORL_BINARY_EXCHANGE = 2,
} whorl_algorithm;

/* The caller's DFT or IDFT of `count` rows of n complex numbers, between two arrays. It returns 0 for success. */
typedef int whorl_local_dft(whorl_kind kind, int64_t n, int64_t count, const void *in, void *out, void *data);
/* For one whose output is unordered: frequencies[i] is the one at place i. */
typedef void whorl_local_order(whorl_kind kind, int64_t n, int64_t *frequencies, void *data);

/* What a whorl_problem needs besides, to be distributed. Zero is the default for every field. */
typedef struct whorl_dist_options {
    whorl_distribution in, out;
    whorl_exchange exchange;
    whorl_algorithm algorithm;
    int chunks;     /* of each exchange, to overlap it with computing; 0 to choose */
    int node_ranks; /* the most that share memory; 0 for all on a node */
    whorl_local_dft *local_dft;
    whorl_local_order *local_order;
    void *local_data;
} whorl_dist_options;

/* One rank's part of an array. Its i-th index along axis a is first[a] + i / block[a] * period[a] + i % block[a]. */
typedef struct whorl_share {
    int axes, is_real;
    int64_t n[WHORL_MAX_RANK]; /* the whole array, in row-major order */
    int64_t count[WHORL_MAX_RANK], first[WHORL_MAX_RANK], block[WHORL_MAX_RANK], period[WHORL_MAX_RANK];
    int64_t stride[WHORL_MAX_RANK];      /* in the rank's array, in elements */
    int64_t rank_stride[WHORL_MAX_RANK]; /* from one block's holder to the next one's; -1 for bricks */
    int64_t elements, room;              /* how many the rank holds, and how many its array must have */
} whorl_share;

WHORL_API whorl_status whorl_shares_of_sized(whorl_share *in, whorl_share *out, const whorl_problem *problem,
                                             size_t problem_size, const whorl_dist_options *options,
                                             size_t options_size, int rank, int ranks, whorl_error *error);

/* Who holds what, for any rank and with no communication. in, out and options may be NULL. */
static inline whorl_status whorl_shares_of(whorl_share *in, whorl_share *out, const whorl_problem *problem,
                                           const whorl_dist_options *options, int rank, int ranks, whorl_error *error) {
    return whorl_shares_of_sized(in, out, problem, sizeof *problem, options, sizeof *options, rank, ranks, error);
}

/* For the i-th of the share's elements: its row-major index in the whole array, and its place in the rank's. */
WHORL_API int64_t whorl_share_index(const whorl_share *share, int64_t i);
WHORL_API int64_t whorl_share_offset(const whorl_share *share, int64_t i);

/* The rank that holds an index of the whole array; -1 for bricks. */
WHORL_API int whorl_share_owner(const whorl_share *share, int64_t index);

typedef struct whorl_dist_plan whorl_dist_plan;

/* These three are collective. If any rank fails, all return that status. A rank that holds nothing may pass NULL. */
WHORL_API whorl_status whorl_dist_execute(whorl_dist_plan *plan, const void *in, void *out);
WHORL_API void whorl_dist_destroy(whorl_dist_plan *plan);

/* This rank's seconds. Packing is all copying within the rank; communicating includes waiting for others. */
typedef struct whorl_dist_times {
    double computing, packing, communicating;
} whorl_dist_times;

/* One execution, timed. With only_exchanges it runs nothing else, and the output is meaningless. */
WHORL_API whorl_status whorl_dist_profile(whorl_dist_plan *plan, const void *in, void *out, bool only_exchanges,
                                          whorl_dist_times *times);

/* What one execution sends from this rank to others. Nothing is sent through shared memory. */
typedef struct whorl_dist_traffic {
    int64_t exchanges, messages, bytes;
} whorl_dist_traffic;

WHORL_API whorl_dist_traffic whorl_dist_plan_traffic(const whorl_dist_plan *plan);
WHORL_API whorl_cost whorl_dist_cost(const whorl_dist_plan *plan); /* of this rank's passes */
WHORL_API const whorl_share *whorl_dist_share(const whorl_dist_plan *plan, bool of_output);

/* With every distribution that the data takes. It is the same on all ranks. */
WHORL_API const char *whorl_dist_formula(const whorl_dist_plan *plan);

/* For libwhorl_mpi alone, which has the same version. The plan takes over the network, also on failure. */
struct whorl_network;
WHORL_API whorl_status whorl_dist_create_on(struct whorl_network *network, whorl_dist_plan **plan,
                                            const whorl_problem *problem, size_t problem_size,
                                            const whorl_dist_options *options, size_t options_size, whorl_error *error);

#ifdef __cplusplus
}
#endif
#endif
