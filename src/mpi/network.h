/* A communicator as the network of a distributed plan. */
#pragma once

#include "dist/network.h"

#include <mpi.h>

/* Collective. NULL on all ranks if any has no memory. */
Network *network_of(MPI_Comm comm);
