/* Passing wisdom between ranks. */
#include "mpi/refusal.h"
#include "whorl_mpi.h"

#include <stdlib.h>
#include <string.h>

/* Wisdom that is all for other machines is of no use here, and no fault. */
static whorl_status import(whorl_type type, const char *text) {
    whorl_status status = whorl_wisdom_import(type, text, NULL);
    return status == WHORL_NO_WISDOM ? WHORL_OK : status;
}

static whorl_status worst_of(whorl_status own, MPI_Comm comm) {
    int status = own;
    MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MAX, comm);
    return (whorl_status)status;
}

whorl_status whorl_mpi_wisdom_broadcast(whorl_type type, MPI_Comm comm) {
    if (check_communicator(comm, NULL)) return WHORL_INVALID;
    int rank = 0;
    char *text = NULL;
    MPI_Comm_rank(comm, &rank);
    whorl_status status = rank == 0 ? whorl_wisdom_export(type, &text, NULL) : WHORL_OK;
    int bytes = text ? (int)strlen(text) + 1 : 1;
    MPI_Bcast(&bytes, 1, MPI_INT, 0, comm);
    if (rank > 0 && !(text = malloc((size_t)bytes))) status = WHORL_NO_MEMORY;
    if (!(status = worst_of(status, comm))) {
        MPI_Bcast(text, bytes, MPI_CHAR, 0, comm);
        status = worst_of(rank > 0 ? import(type, text) : WHORL_OK, comm);
    }
    free(text);
    return status;
}

/* Up a binomial tree, in which each pair is a communicator of its own whose first rank is the giver. */
whorl_status whorl_mpi_wisdom_gather(whorl_type type, MPI_Comm comm) {
    if (check_communicator(comm, NULL)) return WHORL_INVALID;
    int rank = 0, ranks = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    whorl_status status = WHORL_OK;
    for (int distance = 1; distance < ranks; distance *= 2) {
        MPI_Comm pair = MPI_COMM_NULL;
        MPI_Comm_split(comm, rank % distance ? MPI_UNDEFINED : rank / (2 * distance), -rank, &pair);
        if (pair == MPI_COMM_NULL) continue;
        whorl_status passed = whorl_mpi_wisdom_broadcast(type, pair);
        if (passed) status = passed;
        MPI_Comm_free(&pair);
    }
    return worst_of(status, comm);
}
