/* How each side of an exchange lies in memory: in the caller's array, in a buffer whose messages are contiguous, or as
 * a part of one array that a node's ranks share. */
#pragma once

#include "dist/crew.h"
#include "dist/task.h"

typedef struct {
    Placement placement;
    const Lie *lies;
    int64_t offset, room; /* in reals */
    bool is_real;
} Landing;

/* The placement is the end's, perhaps cut further. */
Landing landing_at_end(Context *context, const End *end, Placement placement, int64_t rank);

/* Puts the outermost digit that changes hands first, so that only one side needs to keep blocks apart. */
void order_for_messages(Crossing *crossing);
Landing landing_in_buffer(Context *context, const Crossing *crossing, int side, int64_t rank);

/* Collective. False unless every rank's partners are on its node, and hold about a box there. */
bool land_in_shared_array(Crew *crew, const Crossing *crossing, const Messages partners[2], int real_bytes,
                          Landing landings[2]);

/* Of a seat's elements. It adds where they start to the offset. */
Layout layout_at(Context *context, const Landing *landing, Seat seat, int64_t *offset);
bool lie_alike(Context *context, const Landing *a, const Landing *b, int64_t rank);
