/* An exchange as an all-to-all among the ranks that it connects. */
#include "mpi/letters.h"

#include <stdlib.h>

static bool lie_evenly(const Route *r, int side, MPI_Count *bytes) {
    const Letter *letters = r->letters[side];
    if (r->chunks > 1 || r->counts[side] != r->group_size) return false;
    if (!*bytes) *bytes = letters->bytes;
    for (int i = 0; i < r->counts[side]; i++)
        if (letters[i].bytes != *bytes || !letters[i].is_contiguous || letters[i].start != letters->start + i * *bytes)
            return false;
    return true;
}

/* Its displacements are ints, so each type gets its own start. */
static void fill_columns(Route *r, int side) {
    MPI_Group all = MPI_GROUP_NULL, own = MPI_GROUP_NULL;
    MPI_Comm_group(r->comm, &all);
    MPI_Comm_group(r->group, &own);
    for (int i = 0; i < r->chunks * r->group_size; i++) r->columns[side].types[i] = MPI_BYTE;
    for (Letter *letter = r->letters[side]; letter < r->letters[side] + r->counts[side]; letter++) {
        MPI_Datatype bare = letter->type;
        int peer = 0;
        MPI_Group_translate_ranks(all, 1, &letter->peer, own, &peer);
        MPI_Type_create_hindexed_block(1, 1, &letter->start, bare, &letter->type);
        MPI_Type_commit(&letter->type);
        MPI_Type_free(&bare);
        r->columns[side].counts[letter->chunk * r->group_size + peer] = 1;
        r->columns[side].types[letter->chunk * r->group_size + peer] = letter->type;
    }
    MPI_Group_free(&all);
    MPI_Group_free(&own);
}

/* A group that has no memory for a collective's arguments sends pairwise. */
void route_connect(Route *r) {
    if (!r->is_collective) return;
    MPI_Comm_split(r->comm, r->counts[SENDER] + r->counts[RECEIVER] ? r->colour : MPI_UNDEFINED, 0, &r->group);
    r->is_collective = r->group != MPI_COMM_NULL;
    if (!r->is_collective) return;
    MPI_Comm_size(r->group, &r->group_size);
    size_t count = (size_t)r->chunks * r->group_size;
    MPI_Count bytes = 0;
    bool has_room = true;
    for (Columns *c = r->columns; c < r->columns + 2; c++) {
        *c = (Columns){calloc(count, sizeof(int)), calloc(count, sizeof(int)), calloc(count, sizeof(MPI_Datatype))};
        has_room = has_room && c->counts && c->displacements && c->types;
    }
    int holds[] = {lie_evenly(r, SENDER, &bytes) && lie_evenly(r, RECEIVER, &bytes), has_room};
    MPI_Allreduce(MPI_IN_PLACE, holds, 2, MPI_INT, MPI_LAND, r->group);
    r->is_even = holds[0];
    r->is_collective = holds[1] && has_room;
    for (int side = SENDER; side <= RECEIVER && r->is_collective && !r->is_even; side++) fill_columns(r, side);
}

void start_collective(Route *r, int chunk, const void *from, void *to) {
    static char nowhere[2]; /* MPI takes equal pointers for a mistake, even where nothing moves */
    const Letter *sent = r->letters[SENDER], *received = r->letters[RECEIVER];
    const Columns *c = r->columns;
    int first = chunk * r->group_size;
    if (r->is_even)
        MPI_Ialltoall((const char *)from + sent->start, 1, sent->type, (char *)to + received->start, 1, received->type,
                      r->group, &r->requests[r->started++]);
    else
        MPI_Ialltoallw(r->counts[SENDER] ? from : nowhere, c[SENDER].counts + first, c[SENDER].displacements,
                       c[SENDER].types + first, r->counts[RECEIVER] ? to : nowhere + 1, c[RECEIVER].counts + first,
                       c[RECEIVER].displacements, c[RECEIVER].types + first, r->group, &r->requests[r->started++]);
}
