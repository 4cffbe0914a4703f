/* Moving an array once, with no transform. */
#include "mpi/refusal.h"
#include "whorl_mpi.h"

#include <string.h>

/* With no array it has no axes, which planning refuses on all ranks. */
static whorl_problem copy_of(const whorl_array *array) {
    whorl_problem problem = {.kind = WHORL_COPY};
    if (!array) return problem;
    problem.type = array->type;
    problem.input = array->is_real ? WHORL_REAL : WHORL_COMPLEX;
    memcpy(problem.n, array->n, sizeof problem.n);
    return problem;
}

static whorl_status run_once(whorl_problem problem, const whorl_distribution *from, const void *in,
                             const whorl_distribution *to, void *out, MPI_Comm comm, whorl_error *error) {
    whorl_dist_options options = {0};
    if (from) options.in = *from;
    if (to) options.out = *to;
    problem.in_place = in == out;
    whorl_dist_plan *plan = NULL;
    whorl_status status = whorl_mpi_plan_create(&plan, &problem, &options, comm, error);
    if (!status && whorl_dist_execute(plan, in, out))
        status = refuse(error, WHORL_INVALID, "a rank that holds elements gave a NULL array");
    whorl_dist_destroy(plan);
    return status;
}

whorl_status whorl_mpi_redistribute(const whorl_array *array, const whorl_distribution *from, const void *in,
                                    const whorl_distribution *to, void *out, MPI_Comm comm, whorl_error *error) {
    return run_once(copy_of(array), from, in, to, out, comm, error);
}

whorl_status whorl_mpi_transpose(const whorl_array *array, const void *in, void *out, MPI_Comm comm,
                                 whorl_error *error) {
    whorl_problem problem = copy_of(array);
    if (!problem.n[1]) problem.n[1] = 1;
    return run_once(problem, NULL, in, &(whorl_distribution){WHORL_TRANSPOSED}, out, comm, error);
}

whorl_status whorl_mpi_reverse_digits(const whorl_array *array, int64_t radix, const whorl_distribution *distribution,
                                      const void *in, void *out, MPI_Comm comm, whorl_error *error) {
    char formula[64];
    whorl_problem problem = copy_of(array);
    snprintf(formula, sizeof formula, "R(%lld, %lld)", (long long)problem.n[0], (long long)radix);
    problem.formula = formula;
    problem.kind = WHORL_DFT;
    problem.n[0] = 0;
    return run_once(problem, distribution, in, distribution, out, comm, error);
}

/* A root that is no rank leaves the array uncovered, which planning refuses. */
static whorl_distribution all_on(int root, const whorl_array *array, MPI_Comm comm) {
    whorl_distribution whole = {WHORL_BRICKS};
    int rank = -1;
    if (check_communicator(comm, NULL) == WHORL_OK) MPI_Comm_rank(comm, &rank);
    if (rank == root && array) memcpy(whole.count, array->n, sizeof whole.count);
    return whole;
}

whorl_status whorl_mpi_scatter(const whorl_array *array, int root, const void *whole, const whorl_distribution *to,
                               void *part, MPI_Comm comm, whorl_error *error) {
    whorl_distribution from = all_on(root, array, comm);
    return whorl_mpi_redistribute(array, &from, whole, to, part, comm, error);
}

whorl_status whorl_mpi_gather(const whorl_array *array, const whorl_distribution *from, const void *part, int root,
                              void *whole, MPI_Comm comm, whorl_error *error) {
    whorl_distribution to = all_on(root, array, comm);
    return whorl_mpi_redistribute(array, from, part, &to, whole, comm, error);
}
