/* What a route is made of, for the two ways to send it. */
#pragma once

#include "mpi/routes.h"

typedef struct {
    int peer, chunk;
    MPI_Datatype type;
    MPI_Aint start;
    MPI_Count bytes;
    bool is_contiguous;
    bool is_packed;
    size_t place; /* in the room for that */
} Letter;

/* One side's arguments of MPI_Ialltoallw, for all chunks. */
typedef struct {
    int *counts, *displacements;
    MPI_Datatype *types;
} Columns;

struct Route {
    MPI_Comm comm, group;
    int rank, chunks, colour, group_size;
    bool is_collective, is_even; /* even: contiguous, equal and in order, as MPI_Ialltoall takes them */
    Letter *letters[2];
    int counts[2];
    Columns columns[2];
    MPI_Request *requests;
    int started;
    char *destination;
    PackingRoom *room;
};

void make_room_to_pack(Route *route);

/* These two return the seconds that they spent on copies. */
double post_letters(Route *route, int chunk, char *const arrays[2]);
double unpack_letters(const Route *route);

void start_collective(Route *route, int chunk, const void *from, void *to);
