#include "loops/access.h"

#include "base/integers.h"
#include "kernel/network.h"

#include <stdlib.h>

/* A cell, and the lane that it is for. */
typedef struct {
    Cell cell;
    int vector, lane;
} Transfer;

typedef LIST(Transfer) Transfers;

/* Neighbours in a sorted array of transfers, all within one vector's reach. */
typedef struct {
    int first, count;
} Piece;

typedef LIST(Piece) Pieces;

static int lane_count(const Side *side) { return side->builder->block.lanes; }

static int compare_transfers(const void *left, const void *right) {
    const Transfer *a = left, *b = right;
    if (a->cell.path != b->cell.path) return a->cell.path - b->cell.path;
    if (a->cell.address != b->cell.address) return a->cell.address < b->cell.address ? -1 : 1;
    return a->vector != b->vector ? a->vector - b->vector : a->lane - b->lane;
}

/* 0 for cells that are on different paths. */
static int64_t distance(const Transfer *a, const Transfer *b) {
    return a->cell.path == b->cell.path ? b->cell.address - a->cell.address : 0;
}

static int run_length(const Transfer *transfers, int first, int count) {
    int end = first + 1;
    while (end < count && distance(&transfers[end - 1], &transfers[end]) == 1) end++;
    return end - first;
}

static bool can_move(const Side *side, int count) { return side->machine->has_lane_masks || is_power_of_two(count); }

static void chop_run(const Side *side, int first, int count, Pieces *pieces) {
    int lanes = lane_count(side), end = first + count;
    for (int at = first; at < end;) {
        Piece piece = {at, (int)min64(lanes, end - at)};
        if (!can_move(side, piece.count))
            piece = count >= lanes ? (Piece){end - lanes, lanes} : (Piece){at, (int)next_power_of_two(piece.count) / 2};
        PUSH(side->builder->context, *pieces, piece);
        at = piece.first + piece.count;
    }
}

/* How many transfers from first on are in short runs that one masked access can take together. */
static int sparse_length(const Side *side, const Transfer *transfers, int first, int count) {
    if (side->stream == STREAM_OUT && !side->machine->has_quick_masked_stores) return 0;
    int end = first;
    while (end < count && (end == first || distance(&transfers[end - 1], &transfers[end]) > 0)) {
        int run = run_length(transfers, end, count);
        if (4 * run > lane_count(side) || distance(&transfers[first], &transfers[end + run - 1]) >= lane_count(side))
            break;
        end += run;
    }
    return end - first;
}

static Pieces chop(const Side *side, const Transfer *transfers, int count) {
    Pieces pieces = {0};
    for (int first = 0; first < count;) {
        int run = run_length(transfers, first, count), sparse = sparse_length(side, transfers, first, count);
        if (sparse > run)
            PUSH(side->builder->context, pieces, (Piece){first, sparse});
        else
            chop_run(side, first, run, &pieces);
        first += sparse > run ? sparse : run;
    }
    return pieces;
}

/* *mask gets the piece's mask, or NONE. */
static Access access_to(Side *side, const Transfer *piece, int count, int *mask) {
    Builder *b = side->builder;
    Locator *locator = &side->locator;
    Access access = {.stream = side->stream, .index_stream = NONE, .offset = piece->cell.address * b->block.real_bytes};
    Field presence = {FIELD_MASK, .present = {NULL}};
    bool varies = false;
    for (int i = 0; i < count; i++) {
        int64_t lane = distance(piece, &piece[i]);
        access.lanes |= 1U << lane;
        presence.present[lane] = piece[i].cell.present;
        varies |= piece[i].cell.present != locator->always;
    }
    *mask = varies ? build_load(b, table_field(b->context, side->kernel, &locator->reader, &presence), NONE) : NONE;
    if (piece->cell.path == 0) return access;
    if (piece->cell.path == MIRRORED_PATH) {
        access.index_stream = side->mirror_stream;
        access.index_offset = NONE;
        return access;
    }
    Field path = {FIELD_INDEX, .indices = locator->paths.items[piece->cell.path]};
    Access index = table_field(b->context, side->kernel, &locator->reader, &path);
    access.index_stream = index.stream;
    access.index_offset = index.offset;
    return access;
}

static int load_piece(Side *side, const Transfer *piece, int count) {
    int mask = NONE;
    Access access = access_to(side, piece, count, &mask);
    return build_load(side->builder, access, mask);
}

/* Appends the lanes of a vector that are ever in memory. */
static void append_transfers(Side *side, const Slots *slots, int vector, Transfers *transfers) {
    for (int i = 0; i < lane_count(side); i++) {
        Cell cell = slots->slot[i] == NONE ? (Cell){0} : side->locator.cells[slots->slot[i]];
        if (cell.present) PUSH(side->builder->context, *transfers, (Transfer){cell, vector, i});
    }
}

static bool is_one_piece(const Side *side, const Transfer *transfers, int count) {
    for (int i = 0; i < count; i++)
        if (transfers[i].lane != distance(transfers, &transfers[i])) return false;
    return transfers[count - 1].lane == count - 1 ? can_move(side, count) : side->machine->has_lane_masks;
}

static bool is_same_load(const Transfer *a, const Transfer *b) {
    return a->cell.path == b->cell.path && a->cell.address == b->cell.address && a->cell.present == b->cell.present;
}

static void load_scattered(Side *side, Transfers all, Wanted *wanted) {
    Context *context = side->builder->context;
    qsort(all.items, (size_t)all.count, sizeof(Transfer), compare_transfers);
    Transfers distinct = {0};
    int *distinct_index = NEW(context, int, all.count);
    for (int i = 0; i < all.count; i++) {
        if (i == 0 || !is_same_load(&all.items[i - 1], &all.items[i])) PUSH(context, distinct, all.items[i]);
        distinct_index[i] = distinct.count - 1;
    }
    Pieces pieces = chop(side, distinct.items, distinct.count);
    for (int p = 0, i = 0; p < pieces.count && distinct.items; p++) {
        const Transfer *first = distinct.items + pieces.items[p].first;
        int node = load_piece(side, first, pieces.items[p].count);
        for (; i < all.count && distinct_index[i] < pieces.items[p].first + pieces.items[p].count; i++)
            wanted[all.items[i].vector].lane[all.items[i].lane] = (Pick){node, (int)distance(first, &all.items[i])};
    }
}

void side_load(Side *side, const Slots *slots, Value *values, int count) {
    Builder *b = side->builder;
    Wanted *wanted = NEW(b->context, Wanted, count);
    Transfers scattered = {0};
    for (int v = 0; v < count; v++) {
        int first = scattered.count;
        wanted[v] = wanted_nothing();
        values[v] = (Value){0};
        append_transfers(side, &slots[v], v, &scattered);
        if (scattered.count == first) continue;
        if (is_one_piece(side, scattered.items + first, scattered.count - first)) {
            values[v] = value_of(load_piece(side, scattered.items + first, scattered.count - first));
            scattered.count = first;
            continue;
        }
        int zero = value_node(b, (Value){0});
        for (int i = 0; i < lane_count(side); i++)
            if (slots[v].slot[i] != NONE) wanted[v].lane[i] = (Pick){zero, i};
    }
    if (scattered.count == 0) return;
    load_scattered(side, scattered, wanted);
    const int *nodes = build_network(b, wanted, count);
    for (int v = 0; v < count; v++)
        if (nodes[v] != NONE) values[v] = value_of(nodes[v]);
}

int side_broadcast(Side *side, const Slots *slots) {
    Transfers all = {0};
    append_transfers(side, slots, 0, &all);
    bool is_one = all.count > 1 && all.items->cell.path == 0 && all.items->cell.present == side->locator.always;
    for (int i = 1; i < all.count; i++) is_one &= is_same_load(all.items, &all.items[i]);
    if (!is_one) return NONE;
    int mask = NONE;
    Access access = access_to(side, all.items, 1, &mask);
    access.lanes = all_lanes(&side->builder->block);
    access.broadcast = true;
    return build_load(side->builder, access, mask);
}

void side_store(Side *side, const Slots *slots, const Value *values, int count) {
    Builder *b = side->builder;
    Transfers all = {0};
    int *nodes = NEW(b->context, int, count);
    for (int v = 0; v < count; v++) {
        append_transfers(side, &slots[v], v, &all);
        nodes[v] = value_node(b, values[v]);
    }
    if (all.count == 0) return;
    qsort(all.items, (size_t)all.count, sizeof(Transfer), compare_transfers);
    Pieces pieces = chop(side, all.items, all.count);
    Wanted *wanted = NEW(b->context, Wanted, pieces.count);
    for (int p = 0; p < pieces.count; p++) {
        const Transfer *first = all.items + pieces.items[p].first;
        wanted[p] = wanted_nothing();
        for (int i = 0; i < pieces.items[p].count; i++)
            wanted[p].lane[distance(first, &first[i])] = (Pick){nodes[first[i].vector], first[i].lane};
    }
    const int *arranged = build_network(b, wanted, pieces.count);
    for (int p = 0; p < pieces.count; p++) {
        int mask = NONE;
        Access access = access_to(side, all.items + pieces.items[p].first, pieces.items[p].count, &mask);
        build_store(b, access, mask, arranged[p]);
    }
}
