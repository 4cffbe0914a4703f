#include "mpi/routes.h"

#include "mpi/message_type.h"

enum { TAG = 1, MOST_PACKED_BYTES = 1 << 30 };

typedef struct {
    int peer, chunk;
    MPI_Datatype type;
    MPI_Aint start;
    MPI_Count bytes;
    bool is_contiguous;
    char *packed; /* where it is sent from or received in, or NULL for the array itself */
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
};

bool is_mpi_running(void) {
    int has_started = 0, has_ended = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    return has_started && !has_ended;
}

/* The reals that so many levels of a shape span, if they follow each other with no gap; otherwise 0. */
static int64_t dense_reals(const int64_t *level, int64_t levels, int item_reals) {
    if (levels == 0) return item_reals;
    const int64_t *run = level + 1,
                  inner = level[0] == 1 ? dense_reals(run + WORDS_IN_A_RUN, levels - 1, item_reals) : 0;
    return (run[1] == 1 || run[2] == inner) && (run[3] == 1 || run[4] == run[1] * inner) ? run[3] * run[1] * inner : 0;
}

/* The other end of a letter from this rank to itself, if one copy can do for both; otherwise NULL. */
static const Letter *own_counterpart(const Route *r, int side, const Letter *letter) {
    for (int i = 0; letter->peer == r->rank && letter->bytes <= MOST_PACKED_BYTES && i < r->counts[!side]; i++) {
        const Letter *other = &r->letters[!side][i];
        if (other->peer == r->rank && other->chunk == letter->chunk)
            return other->is_contiguous || letter->is_contiguous ? other : NULL;
    }
    return NULL;
}

/* MPI moves a strided message several times as slowly as it packs one and moves that. With no memory, it just does. */
static void make_room_to_pack(Route *r) {
    for (int side = SENDER; side <= RECEIVER; side++)
        for (Letter *letter = r->letters[side]; letter < r->letters[side] + r->counts[side]; letter++)
            if (!letter->is_contiguous && letter->bytes <= MOST_PACKED_BYTES && !own_counterpart(r, side, letter))
                letter->packed = malloc((size_t)letter->bytes);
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
            letter.bytes = m->elements * shipment->item_reals * shipment->real_bytes;
            letter.is_contiguous = dense_reals(m->shape + 1, m->shape[0], shipment->item_reals) > 0;
            if (is_whole) r->letters[side][r->counts[side]++] = letter;
        }
    }
    if (is_whole && !r->is_collective) make_room_to_pack(r);
    if (is_whole) return r;
    route_destroy(r);
    return NULL;
}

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

/* Between a letter in its array and contiguous bytes. Returns the seconds that it took. */
static double copy_letter(const Route *r, int side, const Letter *letter, char *array, char *bytes) {
    double start = MPI_Wtime();
    if (side == SENDER)
        MPI_Pack(array + letter->start, 1, letter->type, bytes, (int)letter->bytes, &(int){0}, r->comm);
    else
        MPI_Unpack(bytes, (int)letter->bytes, &(int){0}, array + letter->start, 1, letter->type, r->comm);
    return MPI_Wtime() - start;
}

static double post_letter(Route *r, int side, const Letter *letter, char *const arrays[2]) {
    const Letter *own = own_counterpart(r, side, letter);
    if (own && side == RECEIVER) return 0;
    if (own && own->is_contiguous) return copy_letter(r, SENDER, letter, arrays[SENDER], arrays[RECEIVER] + own->start);
    if (own) return copy_letter(r, RECEIVER, own, arrays[RECEIVER], arrays[SENDER] + letter->start);
    double packing =
        letter->packed && side == SENDER ? copy_letter(r, SENDER, letter, arrays[SENDER], letter->packed) : 0;
    char *start = letter->packed ? letter->packed : arrays[side] + letter->start;
    int count = letter->packed ? (int)letter->bytes : 1;
    MPI_Datatype type = letter->packed ? MPI_PACKED : letter->type;
    if (side == SENDER)
        MPI_Isend(start, count, type, letter->peer, TAG, r->comm, &r->requests[r->started++]);
    else
        MPI_Irecv(start, count, type, letter->peer, TAG, r->comm, &r->requests[r->started++]);
    return packing;
}

/* Each rank starts with the partner after itself, so that none is sent to by all at once. */
static double post(Route *r, int chunk, char *const arrays[2]) {
    double packing = 0;
    for (int side = RECEIVER; side >= SENDER; side--)
        for (int is_before = 0; is_before < 2; is_before++)
            for (const Letter *letter = r->letters[side]; letter < r->letters[side] + r->counts[side]; letter++)
                if (letter->chunk == chunk && (letter->peer <= r->rank) == is_before)
                    packing += post_letter(r, side, letter, arrays);
    return packing;
}

double route_start(Route *r, int chunk, const void *from, void *to) {
    static char nowhere[2]; /* MPI takes equal pointers for a mistake, even where nothing moves */
    const Letter *sent = r->letters[SENDER], *received = r->letters[RECEIVER];
    const Columns *c = r->columns;
    int first = chunk * r->group_size, are_done = 0;
    double packing = 0;
    r->destination = to;
    if (!r->is_collective) {
        packing = post(r, chunk, (char *[]){(char *)from, to});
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
    return packing;
}

double route_finish(Route *r) {
    double packing = 0;
    MPI_Waitall(r->started, r->requests, MPI_STATUSES_IGNORE);
    r->started = 0;
    for (const Letter *letter = r->letters[RECEIVER]; letter < r->letters[RECEIVER] + r->counts[RECEIVER]; letter++)
        if (letter->packed) packing += copy_letter(r, RECEIVER, letter, r->destination, letter->packed);
    return packing;
}

void route_destroy(Route *r) {
    bool is_running = is_mpi_running();
    for (int side = SENDER; side <= RECEIVER; side++) {
        for (int i = 0; i < r->counts[side] && is_running; i++) MPI_Type_free(&r->letters[side][i].type);
        for (int i = 0; i < r->counts[side]; i++) free(r->letters[side][i].packed);
        free(r->letters[side]);
        free(r->columns[side].counts);
        free(r->columns[side].displacements);
        free(r->columns[side].types);
    }
    if (r->group != MPI_COMM_NULL && is_running) MPI_Comm_free(&r->group);
    free(r->requests);
    free(r);
}
