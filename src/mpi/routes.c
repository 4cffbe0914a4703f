#include "mpi/letters.h"
#include "mpi/message_type.h"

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

Route *route_create(MPI_Comm comm, PackingRoom *room, const Shipment *shipment) {
    Route *r = malloc(sizeof *r);
    if (!r) return NULL;
    *r = (Route){comm,
                 MPI_COMM_NULL,
                 0,
                 shipment->chunks,
                 (int)shipment->colour,
                 .is_collective = shipment->is_collective,
                 .room = room};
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

double route_start(Route *r, int chunk, const void *from, void *to) {
    double packing = 0;
    int are_done = 0;
    r->destination = to;
    if (r->is_collective)
        start_collective(r, chunk, from, to);
    else
        packing = post_letters(r, chunk, (char *[]){(char *)from, to});
    /* Many libraries move data only while they are called. */
    if (chunk + 1 < r->chunks) MPI_Testall(r->started, r->requests, &are_done, MPI_STATUSES_IGNORE);
    return packing;
}

double route_finish(Route *r) {
    MPI_Waitall(r->started, r->requests, MPI_STATUSES_IGNORE);
    r->started = 0;
    return unpack_letters(r);
}

void route_destroy(Route *r) {
    bool is_running = is_mpi_running();
    for (int side = SENDER; side <= RECEIVER; side++) {
        for (int i = 0; r->letters[side] && i < r->counts[side] && is_running; i++)
            MPI_Type_free(&r->letters[side][i].type);
        free(r->letters[side]);
        free(r->columns[side].counts);
        free(r->columns[side].displacements);
        free(r->columns[side].types);
    }
    if (r->group != MPI_COMM_NULL && is_running) MPI_Comm_free(&r->group);
    free(r->requests);
    free(r);
}
