/* Distributed transforms on MPI. docs/mpi.md is the manual. Every function here is collective, and if any rank fails,
 * all return that rank's error.
 *
 *     whorl_dist_plan *plan;
 *     if (whorl_mpi_plan_create(&plan, &(whorl_problem){.n = {512, 512, 512}}, NULL, MPI_COMM_WORLD, &error)) ...
 *     const whorl_share *mine = whorl_dist_share(plan, false);
 *     whorl_dist_execute(plan, in, out);
 *     whorl_dist_destroy(plan); */
#ifndef WHORL_MPI_H
#define WHORL_MPI_H

#include "whorl_dist.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

WHORL_API whorl_status whorl_mpi_plan_create_sized(whorl_dist_plan **plan, const whorl_problem *problem,
                                                   size_t problem_size, const whorl_dist_options *options,
                                                   size_t options_size, MPI_Comm comm, whorl_error *error);

/* With NULL options, both arrays are in slabs. */
static inline whorl_status whorl_mpi_plan_create(whorl_dist_plan **plan, const whorl_problem *problem,
                                                 const whorl_dist_options *options, MPI_Comm comm, whorl_error *error) {
    return whorl_mpi_plan_create_sized(plan, problem, sizeof *problem, options, sizeof *options, comm, error);
}

/* An array to be moved. Its axes are those of n that are not zero. */
typedef struct whorl_array {
    whorl_type type;
    int is_real;
    int64_t n[WHORL_MAX_RANK];
} whorl_array;

/* Each of these makes a plan, runs it once and destroys it. A NULL distribution means slabs; in may be out. */
WHORL_API whorl_status whorl_mpi_redistribute(const whorl_array *array, const whorl_distribution *from, const void *in,
                                              const whorl_distribution *to, void *out, MPI_Comm comm,
                                              whorl_error *error);

/* Exchanges the first two axes, from slabs to slabs. */
WHORL_API whorl_status whorl_mpi_transpose(const whorl_array *array, const void *in, void *out, MPI_Comm comm,
                                           whorl_error *error);

/* Reverses the digits of the index of an array with one axis, whose length is a power of the radix. */
WHORL_API whorl_status whorl_mpi_reverse_digits(const whorl_array *array, int64_t radix,
                                                const whorl_distribution *distribution, const void *in, void *out,
                                                MPI_Comm comm, whorl_error *error);

/* The whole array is on the root alone, in row-major order. */
WHORL_API whorl_status whorl_mpi_scatter(const whorl_array *array, int root, const void *whole,
                                         const whorl_distribution *to, void *part, MPI_Comm comm, whorl_error *error);
WHORL_API whorl_status whorl_mpi_gather(const whorl_array *array, const whorl_distribution *from, const void *part,
                                        int root, void *whole, MPI_Comm comm, whorl_error *error);

/* Adds rank 0's wisdom to every rank's, or every rank's to rank 0's. */
WHORL_API whorl_status whorl_mpi_wisdom_broadcast(whorl_type type, MPI_Comm comm);
WHORL_API whorl_status whorl_mpi_wisdom_gather(whorl_type type, MPI_Comm comm);

#ifdef __cplusplus
}
#endif
#endif
