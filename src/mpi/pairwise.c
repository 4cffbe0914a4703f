/* An exchange as a message to each partner. */
#include "mpi/letters.h"

#include <stdlib.h>

enum { TAG = 1, MOST_PACKED_BYTES = 1 << 30 };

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
void make_room_to_pack(Route *r) {
    size_t size = 0;
    for (int side = SENDER; side <= RECEIVER; side++) {
        for (Letter *letter = r->letters[side]; letter < r->letters[side] + r->counts[side]; letter++) {
            letter->is_packed =
                !letter->is_contiguous && letter->bytes <= MOST_PACKED_BYTES && !own_counterpart(r, side, letter);
            letter->place = size;
            size += letter->is_packed ? (size_t)letter->bytes : 0;
        }
    }
    if (size <= r->room->size) return;
    char *more = realloc(r->room->bytes, size);
    if (more) *r->room = (PackingRoom){more, size};
    for (int side = SENDER; side <= RECEIVER && !more; side++)
        for (int i = 0; i < r->counts[side]; i++) r->letters[side][i].is_packed = false;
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
    double packing = letter->is_packed && side == SENDER
                         ? copy_letter(r, SENDER, letter, arrays[SENDER], r->room->bytes + letter->place)
                         : 0;
    char *start = letter->is_packed ? r->room->bytes + letter->place : arrays[side] + letter->start;
    int count = letter->is_packed ? (int)letter->bytes : 1;
    MPI_Datatype type = letter->is_packed ? MPI_PACKED : letter->type;
    if (side == SENDER)
        MPI_Isend(start, count, type, letter->peer, TAG, r->comm, &r->requests[r->started++]);
    else
        MPI_Irecv(start, count, type, letter->peer, TAG, r->comm, &r->requests[r->started++]);
    return packing;
}

/* Each rank starts with the partner after itself, so that none is sent to by all at once. */
double post_letters(Route *r, int chunk, char *const arrays[2]) {
    double packing = 0;
    for (int side = RECEIVER; side >= SENDER; side--)
        for (int is_before = 0; is_before < 2; is_before++)
            for (const Letter *letter = r->letters[side]; letter < r->letters[side] + r->counts[side]; letter++)
                if (letter->chunk == chunk && (letter->peer <= r->rank) == is_before)
                    packing += post_letter(r, side, letter, arrays);
    return packing;
}

double unpack_letters(const Route *r) {
    double packing = 0;
    for (const Letter *letter = r->letters[RECEIVER]; letter < r->letters[RECEIVER] + r->counts[RECEIVER]; letter++)
        if (letter->is_packed)
            packing += copy_letter(r, RECEIVER, letter, r->destination, r->room->bytes + letter->place);
    return packing;
}
