/* What one rank sends or receives between two placements. It takes time for its own partners only. */
#pragma once

#include "dist/placement.h"

enum { SENDER, RECEIVER };

/* The two placements of an exchange, cut alike as far as they can be. */
typedef struct {
    Placement sides[2];
    Groups groups;
    int *order;     /* of the groups in a message, outermost first; at first the vector's own */
    Spread chunked; /* a digit of the sender's, whose values go `width` at a time; */
    int64_t width;  /* 0 for all at once */
    int item_reals;
} Crossing;

Crossing crossing_of(Context *context, Placement from, Placement to, bool is_real);

/* Where a rank keeps its i-th value of a digit: at i·stride reals, or in blocks that lie block_stride apart. */
typedef struct {
    int64_t stride, block, block_stride;
} Lie;

/* Both sides go through its elements in the same order, but may describe that differently. The shape is a number of
 * levels, outermost first. Each has a number of runs, and each run is five words, in which distances count reals:
 * from `offset` on, `length` of the next level that lie `stride` apart; and all that `count` times, `step` apart. */
typedef struct {
    int64_t peer, chunk, elements;
    const int64_t *shape;
    int64_t words;
} Message;

typedef LIST(Message) Messages;

enum { WORDS_IN_A_RUN = 5 };

/* Where the other side is bricks, those that meet this rank: for each, its rank and then each digit's first and count.
 */
typedef struct {
    const int64_t *words;
    int64_t count;
} Bricks;

/* One for each chunk and partner, in that order, this rank included. With no lies, the shapes mean nothing. */
Messages messages_of(Context *context, const Crossing *crossing, int side, int64_t rank, const Lie *lies,
                     Bricks bricks);

/* The same for all ranks that the exchange connects. */
int64_t colour_of(const Crossing *crossing, int64_t rank);
