#include "loops/cells.h"

#include <string.h>

/* Slots that move alike are asked for close together; a scattered map has no such slots at all. */
enum { RECENT = 6 };

Locator locator_create(Context *context, const Nest *nest, const Track *data, const Block *shape) {
    Locator l = {.context = context, .view = &data->view, .reader = table_create(context, nest, data, 1, shape)};
    int64_t records = table_records(l.reader.table), slots = l.view->map ? 2 * view_length(l.view) * nest->lanes : 0;
    l.always = memset(NEW(context, bool, records), true, (size_t)records);
    l.cells = NEW(context, Cell, slots);
    l.is_located = NEW(context, bool, slots);
    l.indices = NEW(context, int64_t, records);
    l.present = NEW(context, bool, records);
    int64_t *still = NEW(context, int64_t, records);
    PUSH(context, l.paths, still);
    return l;
}

static const bool *shared_presence(Locator *l, int64_t records) {
    if (!memchr(l->present, false, (size_t)records)) return l->always;
    if (!memchr(l->present, true, (size_t)records)) return NULL;
    for (int p = l->presences.count - 1; p >= 0 && p >= l->presences.count - RECENT; p--)
        if (memcmp(l->presences.items[p], l->present, (size_t)records) == 0) return l->presences.items[p];
    const bool *copy = COPY(l->context, bool, l->present, records);
    PUSH(l->context, l->presences, copy);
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

static Cell locate_through_map(Locator *l, int slot) {
    const Table *table = l->reader.table;
    int64_t records = table_records(table);
    for (int64_t r = 0; r < records; r++) {
        l->indices[r] = l->view->map[table_place(table, 0, r, slot).key];
        l->present[r] = l->indices[r] != HOLE;
    }
    Cell cell = {0, table_place(table, 0, 0, slot).address, shared_presence(l, records)};
    if (!cell.present) return cell;
    /* A slot that is there only once fits any path, and is best off on that of its neighbours, the latest. */
    for (int tried = 0; tried <= RECENT && tried < l->paths.count; tried++) {
        cell.path = tried == RECENT ? 0 : l->paths.count - 1 - tried;
        int64_t distance = join(l->paths.items[cell.path], l->indices, records);
        if (distance == HOLE) continue;
        cell.address += distance;
        return cell;
    }
    int64_t *path = COPY(l->context, int64_t, l->indices, records);
    cell.path = l->paths.count;
    PUSH(l->context, l->paths, path);
    return cell;
}

Cell locate(Locator *l, int slot) {
    if (slot % 2 && l->view->is_real) return (Cell){0};
    if (!l->view->map) return (Cell){0, table_place(l->reader.table, 0, 0, slot).address, l->always};
    if (!l->is_located[slot]) l->cells[slot] = locate_through_map(l, slot);
    l->is_located[slot] = true;
    return l->cells[slot];
}
