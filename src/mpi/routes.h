/* Exchanges on MPI: as messages between pairs, or as an all-to-all among the ranks that they connect. */
#pragma once

#include "dist/network.h"

#include <mpi.h>

/* Only one exchange is under way at a time, so a plan's all pack in the same memory. It goes to free(). */
typedef struct {
    char *bytes;
    size_t size;
} PackingRoom;

Route *route_create(MPI_Comm comm, PackingRoom *room, const Shipment *shipment);
void route_connect(Route *route);
double route_start(Route *route, int chunk, const void *from, void *to);
double route_finish(Route *route);
void route_destroy(Route *route);

/* Programs destroy plans after MPI_Finalize, which has then taken MPI's objects with it. */
bool is_mpi_running(void);
