#include "loops/access.h"

#include "base/integers.h"
#include "kernel/network.h"

#include <stdlib.h>

#define UNINDEXED INT64_MIN

typedef enum { NEVER, SOMETIMES, ALWAYS } Presence;

/* One element in memory. Cells of one anchor share an index, so their distances are constants. */
typedef struct {
    int64_t anchor, address;
    Presence presence;
    int slot, vector, element;
} Cell;

typedef LIST(Cell) Cells;

/* Neighbours in a sorted array of distinct cells. */
typedef struct {
    int first, count;
} Piece;

typedef LIST(Piece) Pieces;

Access reader_field(Context *context, Kernel *kernel, Reader *reader, const Field *field) {
    if (reader->stream == NONE) reader->stream = kernel->stream_count++;
    return (Access){.stream = reader->stream,
                    .lanes = kernel->block.lanes,
                    .index_stream = NONE,
                    .offset = table_add_field(context, reader->table, field)};
}

static Cell cell_of(const Side *side, int slot, int vector, int element) {
    const Table *table = side->map.table;
    Stride place = table_place(table, slot);
    Cell cell = {UNINDEXED, place.address, ALWAYS, slot, vector, element};
    if (!side->view->map) return cell;
    int64_t records = table_records(table), present = 0;
    for (int64_t r = 0; r < records; r++) present += table_index(table, r, slot) != HOLE;
    cell.presence = present == 0 ? NEVER : present < records ? SOMETIMES : ALWAYS;
    if (records == 1 && present)
        cell.address += table_index(table, 0, slot);
    else if (side->view->map_moves)
        cell.anchor = place.key;
    return cell;
}

bool side_has_any(const Side *side, const Slots *slots) {
    for (int e = 0; e < elements_per_vector(side->builder); e++)
        if (slots->slot[e] != NONE && cell_of(side, slots->slot[e], 0, 0).presence != NEVER) return true;
    return false;
}

static int compare_cells(const void *left, const void *right) {
    const Cell *a = left, *b = right;
    if (a->anchor != b->anchor) return a->anchor < b->anchor ? -1 : 1;
    if (a->address != b->address) return a->address < b->address ? -1 : 1;
    return a->slot != b->slot       ? a->slot - b->slot
           : a->vector != b->vector ? a->vector - b->vector
                                    : a->element - b->element;
}

static bool is_next(const Cell *a, const Cell *b) { return a->anchor == b->anchor && b->address == a->address + 2; }

static bool can_move(const Side *side, int count) { return side->machine->has_lane_masks || is_power_of_two(count); }

static void chop_run(const Side *side, int first, int count, Pieces *pieces) {
    int width = elements_per_vector(side->builder), end = first + count;
    for (int at = first; at < end;) {
        Piece piece = {at, (int)min64(width, end - at)};
        if (!can_move(side, piece.count))
            piece = count >= width ? (Piece){end - width, width} : (Piece){at, (int)next_power_of_two(piece.count) / 2};
        PUSH(side->builder->context, *pieces, piece);
        at = piece.first + piece.count;
    }
}

static Pieces chop(const Side *side, const Cell *cells, int count) {
    Pieces pieces = {0};
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && is_next(&cells[end - 1], &cells[end])) end++;
        chop_run(side, first, end - first, &pieces);
    }
    return pieces;
}

/* The access to some neighbouring cells. *mask gets its mask, or NONE. */
static Access access_to(Side *side, const Cell *cells, int count, int *mask) {
    Builder *b = side->builder;
    Slots slots;
    bool masked = false;
    for (int e = 0; e < MAX_LANES; e++) {
        slots.slot[e] = e < count ? cells[e].slot : NONE;
        masked |= e < count && cells[e].presence == SOMETIMES;
    }
    *mask =
        masked ? build_load(b, reader_field(b->context, side->kernel, &side->map, &(Field){FIELD_MASK, slots, 1}), NONE)
               : NONE;
    Access access = {side->stream, 2 * count, false, NONE, cells->address * b->block.real_bytes, 0};
    if (cells->anchor == UNINDEXED) return access;
    Access index = reader_field(b->context, side->kernel, &side->map, &(Field){FIELD_INDEX, slots, 1});
    access.index_stream = index.stream;
    access.index_offset = index.offset;
    return access;
}

static int load_cells(Side *side, const Cell *cells, int count) {
    int mask = NONE;
    Access access = access_to(side, cells, count, &mask);
    return build_load(side->builder, access, mask);
}

/* Appends the cells of a vector that are ever in memory. */
static void append_cells(const Side *side, const Slots *slots, int vector, Cells *cells) {
    for (int e = 0; e < elements_per_vector(side->builder); e++) {
        if (slots->slot[e] == NONE) continue;
        Cell cell = cell_of(side, slots->slot[e], vector, e);
        if (cell.presence != NEVER) PUSH(side->builder->context, *cells, cell);
    }
}

static bool is_one_piece(const Side *side, const Cell *cells, int count) {
    for (int i = 0; i < count; i++)
        if (cells[i].element != i || (i > 0 && !is_next(&cells[i - 1], &cells[i]))) return false;
    return can_move(side, count);
}

/* One load serves two cells of one address, unless their masks may differ. */
static bool is_same_load(const Cell *a, const Cell *b) {
    return a->anchor == b->anchor && a->address == b->address && a->presence == ALWAYS && b->presence == ALWAYS;
}

static void load_scattered(Side *side, Cells cells, Wanted *wanted) {
    Context *context = side->builder->context;
    qsort(cells.items, (size_t)cells.count, sizeof(Cell), compare_cells);
    Cells distinct = {0};
    int *distinct_index = NEW(context, int, cells.count);
    for (int i = 0; i < cells.count; i++) {
        if (i == 0 || !is_same_load(&cells.items[i - 1], &cells.items[i])) PUSH(context, distinct, cells.items[i]);
        distinct_index[i] = distinct.count - 1;
    }
    Pieces pieces = chop(side, distinct.items, distinct.count);
    for (int p = 0, i = 0; p < pieces.count; p++) {
        Piece piece = pieces.items[p];
        int node = load_cells(side, distinct.items + piece.first, piece.count);
        for (; i < cells.count && distinct_index[i] < piece.first + piece.count; i++)
            want_element(&wanted[cells.items[i].vector], cells.items[i].element, node, distinct_index[i] - piece.first);
    }
}

void side_load(Side *side, const Slots *slots, Value *values, int count) {
    Builder *b = side->builder;
    Wanted *wanted = NEW(b->context, Wanted, count);
    Cells scattered = {0};
    for (int v = 0; v < count; v++) {
        int first = scattered.count;
        wanted[v] = wanted_nothing();
        values[v] = (Value){0};
        append_cells(side, &slots[v], v, &scattered);
        if (scattered.count == first) continue;
        if (is_one_piece(side, scattered.items + first, scattered.count - first)) {
            values[v] = value_of(load_cells(side, scattered.items + first, scattered.count - first));
            scattered.count = first;
            continue;
        }
        int zero = value_node(b, (Value){0});
        for (int e = 0; e < elements_per_vector(b); e++)
            if (slots[v].slot[e] != NONE) want_element(&wanted[v], e, zero, e);
    }
    if (scattered.count == 0) return;
    load_scattered(side, scattered, wanted);
    const int *nodes = build_network(b, wanted, count);
    for (int v = 0; v < count; v++)
        if (nodes[v] != NONE) values[v] = value_of(nodes[v]);
}

void side_store(Side *side, const Slots *slots, const Value *values, int count) {
    Builder *b = side->builder;
    Cells cells = {0};
    int *nodes = NEW(b->context, int, count);
    for (int v = 0; v < count; v++) {
        append_cells(side, &slots[v], v, &cells);
        nodes[v] = value_node(b, values[v]);
    }
    if (cells.count == 0) return;
    qsort(cells.items, (size_t)cells.count, sizeof(Cell), compare_cells);
    Pieces pieces = chop(side, cells.items, cells.count);
    Wanted *wanted = NEW(b->context, Wanted, pieces.count);
    for (int p = 0; p < pieces.count; p++) {
        const Cell *first = cells.items + pieces.items[p].first;
        wanted[p] = wanted_nothing();
        for (int e = 0; e < pieces.items[p].count; e++)
            want_element(&wanted[p], e, nodes[first[e].vector], first[e].element);
    }
    const int *arranged = build_network(b, wanted, pieces.count);
    for (int p = 0; p < pieces.count; p++) {
        int mask = NONE;
        Access access = access_to(side, cells.items + pieces.items[p].first, pieces.items[p].count, &mask);
        build_store(b, access, mask, arranged[p]);
    }
}
