/* Finds the neighbours in memory that one instruction can load or store. */
#include "emit/arm64/select.h"

#include <stdlib.h>

/* In instructions. A store that waits for its neighbour holds a register meanwhile. */
enum { LONGEST_WAIT = 48 };

static int compare_extents(const void *left, const void *right) {
    const Extent *a = left, *b = right;
    if (a->stream != b->stream) return a->stream - b->stream;
    return a->offset != b->offset ? (a->offset < b->offset ? -1 : 1) : a->index - b->index;
}

void sort_extents(Extent *extents, int count) {
    if (count > 1) qsort(extents, (size_t)count, sizeof *extents, compare_extents);
}

/* Both then happen at the later one's place. Stores that overlap agree, so their order is free. */
static void join_stores(NeonInstruction *lower, NeonInstruction *upper) {
    NeonInstruction joined = *lower, nothing = {ROLE_NOTHING, {NONE, NONE, NONE}};
    joined.source[2] = upper->source[1];
    *lower = lower > upper ? joined : nothing;
    *upper = upper > lower ? joined : nothing;
}

void neon_find_pairs(Context *context, NeonInstructions instructions) {
    LIST(Extent) extents = {0};
    for (int i = 0; i < instructions.count; i++) {
        const NeonInstruction *in = &instructions.items[i];
        if (in->role < ROLE_PLAIN && in->form.bytes && in->access.index_stream == NONE)
            PUSH(context, extents, (Extent){in->access.stream, in->form.bytes, in->access.offset, i});
    }
    sort_extents(extents.items, extents.count);
    for (int e = 0; e + 1 < extents.count; e++) {
        int first = extents.items[e].index, second = extents.items[e + 1].index;
        NeonInstruction *lower = &instructions.items[first], *upper = &instructions.items[second];
        if (!is_just_before(&extents.items[e], &extents.items[e + 1]) || lower->role != upper->role) continue;
        if (lower->role != ROLE_STORE) {
            lower->neighbour[1] = second;
            upper->neighbour[0] = first;
        } else if (abs(first - second) <= LONGEST_WAIT) {
            join_stores(lower, upper);
            e++;
        }
    }
}
