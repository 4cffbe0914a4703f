/* Errors that arise before there is a plan to report them. */
#pragma once

#include "mpi/routes.h"

#include <stdio.h>

static inline whorl_status refuse(whorl_error *error, whorl_status status, const char *message) {
    if (error) *error = (whorl_error){status};
    if (error) snprintf(error->message, sizeof error->message, "%s", message);
    return status;
}

static inline whorl_status check_communicator(MPI_Comm comm, whorl_error *error) {
    int joins_two = 0;
    if (!is_mpi_running()) return refuse(error, WHORL_INVALID, "MPI has not been initialised, or has been finalised");
    if (comm != MPI_COMM_NULL) MPI_Comm_test_inter(comm, &joins_two);
    return comm == MPI_COMM_NULL || joins_two
               ? refuse(error, WHORL_INVALID, "the communicator is null, or an intercommunicator")
               : WHORL_OK;
}

static inline bool holds_on_all(bool holds, MPI_Comm comm) {
    int value = holds;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_LAND, comm);
    return value;
}
