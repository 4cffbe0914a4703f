#include "mpi/routes.h"

#include "mpi/message_type.h"

enum { TAG = 1 };

typedef struct {
    int peer, chunk; /* in a collective route, the peer becomes its rank in the group */
    MPI_Datatype type;
    MPI_Aint start;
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
};

bool is_mpi_running(void) {
    int has_started = 0, has_ended = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    return has_started && !has_ended;
}

Route *route_create(MPI_Comm comm, const Shipment *shipment) {
    Route *r = malloc(sizeof *r);
    if (!r) return NULL;
    *r = (Route){
        comm, MPI_COMM_NULL, 0, shipment->chunks, (int)shipment->colour, .is_collective = shipment->is_collective};
    MPI_Comm_rank(comm, &r->rank);
    r->requests = calloc((size_t)shipment->sides[SENDER].count + shipment->sides[RECEIVER].count + r->chunks,
                         sizeof(MPI_Request));
    bool is_whole = r->requests;
    for (int side = SENDER; side <= RECEIVER && is_whole; side++) {
        Messages messages = shipment->sides[side];
        is_whole = (r->letters[side] = calloc((size_t)messages.count + 1, sizeof(Letter))) != NULL;
        for (const Message *m = messages.items; m < messages.items + messages.count && is_whole; m++) {
            Letter letter = {(int)m->peer, (int)m->chunk};
            letter.type = message_type(m->shape, shipment->item_reals, shipment->real_bytes, &letter.start);
            is_whole = letter.type != MPI_DATATYPE_NULL;
            if (is_whole) r->letters[side][r->counts[side]++] = letter;
        }
    }
    if (is_whole) return r;
    route_destroy(r);
    return NULL;
}

static bool lie_evenly(const Route *r, int side, MPI_Count *bytes) {
    const Letter *letters = r->letters[side];
    if (r->chunks > 1 || r->counts[side] != r->group_size) return false;
    for (int i = 0; i < r->counts[side]; i++) {
        MPI_Count size = 0, lower = 0, extent = 0;
        MPI_Type_size_x(letters[i].type, &size);
        MPI_Type_get_extent_x(letters[i].type, &lower, &extent);
        if (!*bytes) *bytes = size;
        if (size != *bytes || extent != size || lower || letters[i].start != letters->start + i * size) return false;
    }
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
    int holds[] = {lie_evenly(r, SENDER, &bytes) && lie_evenly(r, RECEIVER, &bytes), true};
    for (Columns *c = r->columns; c < r->columns + 2; c++) {
        *c = (Columns){calloc(count, sizeof(int)), calloc(count, sizeof(int)), calloc(count, sizeof(MPI_Datatype))};
        holds[1] &= c->counts && c->displacements && c->types;
    }
    MPI_Allreduce(MPI_IN_PLACE, holds, 2, MPI_INT, MPI_LAND, r->group);
    r->is_even = holds[0];
    r->is_collective = holds[1];
    for (int side = SENDER; side <= RECEIVER && r->is_collective && !r->is_even; side++) fill_columns(r, side);
}

/* Each rank starts with the partner after itself, so that none is sent to by all at once. */
static void post(Route *r, int side, int chunk, char *array) {
    for (int is_before = 0; is_before < 2; is_before++) {
        for (const Letter *letter = r->letters[side]; letter < r->letters[side] + r->counts[side]; letter++) {
            if (letter->chunk != chunk || (letter->peer <= r->rank) != is_before) continue;
            if (side == SENDER)
                MPI_Isend(array + letter->start, 1, letter->type, letter->peer, TAG, r->comm,
                          &r->requests[r->started++]);
            else
                MPI_Irecv(array + letter->start, 1, letter->type, letter->peer, TAG, r->comm,
                          &r->requests[r->started++]);
        }
    }
}

void route_start(Route *r, int chunk, const void *from, void *to) {
    static char nowhere[2]; /* MPI takes equal pointers for a mistake, even where nothing moves */
    const Letter *sent = r->letters[SENDER], *received = r->letters[RECEIVER];
    const Columns *c = r->columns;
    int first = chunk * r->group_size, are_done = 0;
    if (!r->is_collective) {
        post(r, RECEIVER, chunk, to);
        post(r, SENDER, chunk, (char *)from);
    } else if (r->is_even) {
        MPI_Ialltoall((const char *)from + sent->start, 1, sent->type, (char *)to + received->start, 1, received->type,
                      r->group, &r->requests[r->started++]);
    } else {
        MPI_Ialltoallw(r->counts[SENDER] ? from : nowhere, c[SENDER].counts + first, c[SENDER].displacements,
                       c[SENDER].types + first, r->counts[RECEIVER] ? to : nowhere + 1, c[RECEIVER].counts + first,
                       c[RECEIVER].displacements, c[RECEIVER].types + first, r->group, &r->requests[r->started++]);
    }
    /* Many libraries move data only while they are called. */
    if (chunk + 1 < r->chunks) MPI_Testall(r->started, r->requests, &are_done, MPI_STATUSES_IGNORE);
}

void route_finish(Route *r) {
    MPI_Waitall(r->started, r->requests, MPI_STATUSES_IGNORE);
    r->started = 0;
}

void route_destroy(Route *r) {
    bool is_running = is_mpi_running();
    for (int side = SENDER; side <= RECEIVER; side++) {
        for (int i = 0; i < r->counts[side] && is_running; i++) MPI_Type_free(&r->letters[side][i].type);
        free(r->letters[side]);
        free(r->columns[side].counts);
        free(r->columns[side].displacements);
        free(r->columns[side].types);
    }
    if (r->group != MPI_COMM_NULL && is_running) MPI_Comm_free(&r->group);
    free(r->requests);
    free(r);
}
