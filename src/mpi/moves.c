/* Moving an array once, with no transform. */
#include "mpi/refusal.h"
#include "whorl_mpi.h"

#include <string.h>

/* Whether the communicator is usable, and every rank's array has so many axes. */
static whorl_status check_array(const whorl_array *array, int least_axes, int most_axes, MPI_Comm comm,
                                whorl_error *error) {
    if (check_communicator(comm, error)) return WHORL_INVALID;
    if (holds_on_all(array && array->n[least_axes - 1] && (most_axes == WHORL_MAX_RANK || !array->n[most_axes]),
                     comm) &&
        array)
        return WHORL_OK;
    return refuse(error, WHORL_INVALID,
                  least_axes > 1   ? "a transpose needs an array of two axes or more"
                  : most_axes == 1 ? "digits are reversed in an array of one axis"
                                   : "the array is NULL, or has no axes");
}

static whorl_problem copy_of(const whorl_array *array) {
    whorl_problem problem = {WHORL_COPY, array->type, .input = array->is_real ? WHORL_REAL : WHORL_COMPLEX};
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
    if (check_array(array, 1, WHORL_MAX_RANK, comm, error)) return WHORL_INVALID;
    return run_once(copy_of(array), from, in, to, out, comm, error);
}

whorl_status whorl_mpi_transpose(const whorl_array *array, const void *in, void *out, MPI_Comm comm,
                                 whorl_error *error) {
    if (check_array(array, 2, WHORL_MAX_RANK, comm, error)) return WHORL_INVALID;
    return run_once(copy_of(array), NULL, in, &(whorl_distribution){WHORL_TRANSPOSED}, out, comm, error);
}

whorl_status whorl_mpi_reverse_digits(const whorl_array *array, int64_t radix, const whorl_distribution *distribution,
                                      const void *in, void *out, MPI_Comm comm, whorl_error *error) {
    if (check_array(array, 1, 1, comm, error)) return WHORL_INVALID;
    char formula[64];
    whorl_problem problem = copy_of(array);
    snprintf(formula, sizeof formula, "R(%lld, %lld)", (long long)problem.n[0], (long long)radix);
    problem.formula = formula;
    problem.kind = WHORL_DFT;
    problem.n[0] = 0;
    return run_once(problem, distribution, in, distribution, out, comm, error);
}

static whorl_status place_on_root(whorl_distribution *whole, int root, const whorl_array *array, MPI_Comm comm,
                                  whorl_error *error) {
    if (check_array(array, 1, WHORL_MAX_RANK, comm, error)) return WHORL_INVALID;
    int rank = 0, ranks = 0, first_ranks_root = root;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    MPI_Bcast(&first_ranks_root, 1, MPI_INT, 0, comm);
    if (!holds_on_all(root == first_ranks_root && root >= 0 && root < ranks, comm))
        return refuse(error, WHORL_INVALID, "the root must be one of the ranks, and the same on all");
    *whole = (whorl_distribution){WHORL_BRICKS};
    if (rank == root) memcpy(whole->count, array->n, sizeof whole->count);
    return WHORL_OK;
}

whorl_status whorl_mpi_scatter(const whorl_array *array, int root, const void *whole, const whorl_distribution *to,
                               void *part, MPI_Comm comm, whorl_error *error) {
    whorl_distribution from;
    if (place_on_root(&from, root, array, comm, error)) return WHORL_INVALID;
    return whorl_mpi_redistribute(array, &from, whole, to, part, comm, error);
}

whorl_status whorl_mpi_gather(const whorl_array *array, const whorl_distribution *from, const void *part, int root,
                              void *whole, MPI_Comm comm, whorl_error *error) {
    whorl_distribution to;
    if (place_on_root(&to, root, array, comm, error)) return WHORL_INVALID;
    return whorl_mpi_redistribute(array, from, part, &to, whole, comm, error);
}
