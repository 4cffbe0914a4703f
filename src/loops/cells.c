#include "loops/cells.h"

#include <stdlib.h>
#include <string.h>

/* Slots that move alike are close together; a scattered map has no such slots at all. */
enum { RECENT = 2 * MAX_LANES };

typedef struct {
    Context *context;
    Locator *locator;
    const View *view;
    int64_t records;
    LIST(const bool *) presences;
    int64_t *indices; /* of the slot at hand, for each record */
    bool *present;
    bool has_whole_rows; /* all lanes are present or none */
    const bool *present_on_last_path;
} Survey;

static const bool *shared_presence(Survey *s) {
    size_t records = (size_t)s->records;
    if (!memchr(s->present, false, records)) return s->locator->always;
    if (!memchr(s->present, true, records)) return NULL;
    for (int p = s->presences.count - 1; p >= 0 && p >= s->presences.count - RECENT; p--)
        if (memcmp(s->presences.items[p], s->present, records) == 0) return s->presences.items[p];
    const bool *copy = COPY(s->context, bool, s->present, s->records);
    PUSH(s->context, s->presences, copy);
    return copy;
}

/* If the indices keep one distance from the path, extends the path over its holes and returns that. Otherwise HOLE. */
static int64_t join(int64_t *path, const int64_t *indices, int64_t records) {
    int64_t distance = HOLE;
    for (int64_t r = 0; r < records; r++) {
        if (path[r] == HOLE || indices[r] == HOLE) continue;
        if (distance != HOLE && indices[r] - path[r] != distance) return HOLE;
        distance = indices[r] - path[r];
    }
    for (int64_t r = 0; r < records && distance != HOLE; r++)
        if (indices[r] != HOLE) path[r] = indices[r] - distance;
    return distance;
}

static Cell through_map(Survey *s, int slot) {
    Locator *l = s->locator;
    Stride place = table_place(l->reader.table, 0, 0, slot);
    if (slot % 2 && s->view->imaginary.key == 0) { /* it goes where its real part does */
        Cell real = l->cells[slot - 1];
        return (Cell){real.path, real.address + s->view->imaginary.address, real.present};
    }
    for (int64_t r = 0; r < s->records; r++) {
        s->indices[r] = s->view->map[table_place(l->reader.table, 0, r, slot).key];
        s->present[r] = s->indices[r] != HOLE;
    }
    Cell cell = {0, place.address, shared_presence(s)};
    if (!cell.present || !s->view->map_moves) return cell;
    /* A slot that is there only once fits any path, and is best off on that of its neighbours, the latest. */
    int most_tried = RECENT;
    /* On another row's path, this one would be far from the array in the trips where it is absent. */
    if (s->has_whole_rows && cell.present != l->always) most_tried = cell.present == s->present_on_last_path ? 0 : NONE;
    for (int tried = 0; tried <= most_tried && tried < l->paths.count; tried++) {
        cell.path = tried == RECENT ? 0 : l->paths.count - 1 - tried;
        int64_t distance = join(l->paths.items[cell.path], s->indices, s->records);
        if (distance == HOLE) continue;
        cell.address += distance;
        return cell;
    }
    int64_t *path = COPY(s->context, int64_t, s->indices, s->records);
    /* What does not move stays in the address, where generated C can tell the parts of a split array apart. */
    int64_t start = path[(const bool *)memchr(s->present, true, (size_t)s->records) - s->present];
    for (int64_t r = 0; r < s->records; r++) path[r] -= path[r] == HOLE ? 0 : start;
    cell.address += start;
    cell.path = l->paths.count;
    s->present_on_last_path = cell.present;
    PUSH(s->context, l->paths, path);
    return cell;
}

/* An access whose lanes are all masked off is still slow on an unmapped page, so it stays near the others. */
static void fill_holes(int64_t *path, int64_t records) {
    int64_t known = 0;
    while (path[known] == HOLE) known++;
    for (int64_t r = 0; r < records; r++) {
        if (path[r] != HOLE) known = r;
        path[r] = path[known];
    }
}

/* How far the loops have moved the stream at each record. */
static const int64_t *record_addresses(Context *context, const Nest *nest, const Track *data, const Block *shape) {
    Track moving = *data;
    LoopStride *loops = COPY(context, LoopStride, data->view.loops, nest->depth);
    for (int d = 0; d < nest->depth; d++)
        loops[d] = loops[d].step.key ? (LoopStride){{loops[d].step.address, 1}, {loops[d].back.address, 0}}
                                     : (LoopStride){{0, 0}, {0, 0}};
    moving.view.loops = loops;
    moving.diagonal = &(Diagonal){0}; /* for which a table follows the addresses too */
    const Table *table = table_create(context, nest, &moving, 1, shape).table;
    int64_t *addresses = NEW(context, int64_t, table_records(table));
    for (int64_t r = 0; r < table_records(table); r++) addresses[r] = table_place(table, 0, r, 0).address;
    return addresses;
}

/* The same for cells that no map moves: in the trips where none of these is present, an index takes back what the loops
 * add. */
static void keep_near(Survey *s, const int64_t *addresses, Cell *cells, int64_t count) {
    enum { NEAR_REALS = 512 };
    Locator *l = s->locator;
    bool is_far = false;
    memset(s->present, false, (size_t)s->records);
    for (const Cell *cell = cells; cell < cells + count; cell++) {
        if (cell->present == l->always) return;
        for (int64_t r = 0; cell->present && (cell == cells || cell->present != cell[-1].present) && r < s->records;
             r++)
            s->present[r] |= cell->present[r];
    }
    const bool *first = memchr(s->present, true, (size_t)s->records);
    for (int64_t r = 0, known = first ? first - s->present : 0; first && r < s->records; r++) {
        if (s->present[r]) known = r;
        s->indices[r] = addresses[known] - addresses[r];
        is_far |= llabs(s->indices[r]) > NEAR_REALS;
    }
    if (!is_far) return;
    if (memcmp(l->paths.items[l->paths.count - 1], s->indices, (size_t)s->records * sizeof *s->indices) != 0) {
        int64_t *path = COPY(s->context, int64_t, s->indices, s->records);
        PUSH(s->context, l->paths, path);
    }
    for (Cell *cell = cells; cell < cells + count; cell++) cell->path = l->paths.count - 1;
}

static Cell without_map(const Locator *l, const View *view, int slot) {
    Stride place = table_place(l->reader.table, 0, 0, slot);
    return (Cell){view->is_folded && place.key & 1 && l->has_mirror ? MIRRORED_PATH : 0, view_address(view, place),
                  l->always};
}

Locator locator_create(Context *context, const Nest *nest, const Track *data, const Block *shape) {
    const View *view = &data->view;
    Locator l = {.reader = table_create(context, nest, data, 1, shape)};
    int64_t records = table_records(l.reader.table), slots = 2 * view_length(view) * nest->lanes,
            *still = NEW(context, int64_t, records);
    l.always = memset(NEW(context, bool, records), true, (size_t)records);
    l.cells = NEW(context, Cell, slots);
    PUSH(context, l.paths, still);
    for (int d = 0; d < nest->depth && view->is_folded; d++) l.has_mirror |= view->loops[d].step.key != 0;
    Survey survey = {context,
                     &l,
                     view,
                     records,
                     .indices = NEW(context, int64_t, records),
                     .present = NEW(context, bool, records),
                     .has_whole_rows = nest->lanes > 1 && view->lane.key == 0};
    for (int slot = 0; slot < slots; slot += view->is_real ? 2 : 1)
        l.cells[slot] = view->map ? through_map(&survey, slot) : without_map(&l, view, slot);
    for (int p = 1; p < l.paths.count; p++) fill_holes(l.paths.items[p], records);
    if (!view->map || view->map_moves || !survey.presences.count) return l;
    const int64_t *addresses = record_addresses(context, nest, data, shape);
    int64_t together = nest->lanes > 1 ? 2 * (int64_t)nest->lanes : slots; /* those that may share a vector */
    for (int64_t slot = 0; slot < slots; slot += together) keep_near(&survey, addresses, l.cells + slot, together);
    return l;
}
