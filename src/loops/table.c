#include "loops/table.h"

#include "base/integers.h"
#include "machine/machine.h"

#include <string.h>

/* A convolution runs one transform twice, so its tables repeat, and not far apart. */
enum { TABLES_COMPARED = 32 };

typedef struct {
    Track track;
    const Stride *elements, *records;
} Source;

struct Table {
    Nest nest;
    int real_bytes, width;
    Source *sources;
    int source_count;
    bool *follows; /* for each loop */
    int64_t records, record_bytes, alignment, offset;
    LIST(Field) fields;
    LIST(int64_t) field_offsets;
};

static bool depends_on(const Track *track, int loop) {
    Stride step = track->view.loops[loop].step;
    return step.key != 0 || (track->diagonal && step.address != 0);
}

static Stride *record_places(Context *context, const Table *table, const View *view) {
    Stride *places = NEW(context, Stride, table->records);
    int64_t done = 1;
    for (int loop = table->nest.depth - 1; loop >= 0; loop--) {
        if (!table->follows[loop]) continue;
        int64_t end = done * table->nest.trips[loop];
        for (int64_t i = done; i < end; i++) places[i] = stride_sum(places[i - done], view->loops[loop].step);
        for (int64_t i = end - done; i < end; i++)
            places[i] = stride_sum(places[i], stride_times(view->loops[loop].back, -1));
        done = end;
    }
    return places;
}

Table *table_create(Context *context, const Nest *nest, const Track *tracks, int count, const Block *shape) {
    Table *table = NEW(context, Table, 1);
    *table = (Table){*nest,
                     shape->real_bytes,
                     shape->lanes / 2,
                     NEW(context, Source, count),
                     count,
                     NEW(context, bool, nest->depth),
                     .records = 1,
                     .alignment = 1};
    for (int loop = 0; loop < nest->depth; loop++) {
        for (int i = 0; i < count; i++) table->follows[loop] |= depends_on(&tracks[i], loop);
        if (table->follows[loop]) table->records = checked_product(context, table->records, nest->trips[loop]);
    }
    for (int i = 0; i < count; i++)
        table->sources[i] =
            (Source){tracks[i], view_places(context, &tracks[i].view), record_places(context, table, &tracks[i].view)};
    return table;
}

int64_t table_records(const Table *table) { return table->records; }

static Stride place_in(const Table *table, const Source *source, int64_t record, int slot) {
    Stride lane = stride_times(source->track.view.lane, slot % table->nest.lanes);
    return stride_sum(stride_sum(source->elements[slot / table->nest.lanes], lane), source->records[record]);
}

Stride table_place(const Table *table, int slot) { return place_in(table, table->sources, 0, slot); }

int64_t table_index(const Table *table, int64_t record, int slot) {
    return view_address(&table->sources->track.view, (Stride){0, place_in(table, table->sources, record, slot).key});
}

Complex table_factor(const Table *table, int64_t record, int slot) {
    Complex factor = {1, 0};
    for (int i = 0; i < table->source_count; i++) {
        const Source *source = &table->sources[i];
        int64_t entry = view_address(&source->track.view, place_in(table, source, record, slot));
        if (entry == HOLE) continue;
        Complex next = diagonal_at(source->track.diagonal, entry);
        factor = i == 0 ? next : complex_product(factor, next);
    }
    return factor;
}

bool table_follows_lanes(const Table *table, const Slots *slots) {
    for (int i = 0; i < table->source_count; i++)
        for (int e = 1; e < table->width; e++)
            if (!stride_equal(place_in(table, &table->sources[i], 0, slots->slot[e]),
                              place_in(table, &table->sources[i], 0, slots->slot[0])))
                return true;
    return false;
}

int64_t table_add_field(Context *context, Table *table, const Field *field) {
    FieldKind kind = field->kind;
    int64_t element = 2 * (int64_t)table->real_bytes;
    int64_t unit = kind == FIELD_INDEX    ? (int64_t)sizeof(int64_t)
                   : kind == FIELD_FACTOR ? element
                                          : element * table->width;
    int64_t offset = round_up(table->record_bytes, unit);
    table->record_bytes = offset + (kind == FIELD_ALL_PARTS ? 2 : 1) * unit;
    table->alignment = max64(table->alignment, unit);
    PUSH(context, table->fields, *field);
    PUSH(context, table->field_offsets, offset);
    return offset;
}

static bool same_source(const Table *a, const Table *b, int i) {
    const Source *x = &a->sources[i], *y = &b->sources[i];
    int64_t length = view_length(&x->track.view);
    return x->track.diagonal == y->track.diagonal && x->track.view.map == y->track.view.map &&
           stride_equal(x->track.view.lane, y->track.view.lane) && length == view_length(&y->track.view) &&
           memcmp(x->elements, y->elements, (size_t)length * sizeof(Stride)) == 0 &&
           memcmp(x->records, y->records, (size_t)a->records * sizeof(Stride)) == 0;
}

static bool same_contents(const Table *a, const Table *b) {
    if (a->records != b->records || a->width != b->width || a->nest.lanes != b->nest.lanes ||
        a->source_count != b->source_count || a->fields.count != b->fields.count)
        return false;
    for (int f = 0; f < a->fields.count; f++) {
        const Field *x = &a->fields.items[f], *y = &b->fields.items[f];
        if (x->kind != y->kind || x->scale != y->scale ||
            memcmp(&x->slots, &y->slots, (size_t)a->width * sizeof(int)) != 0)
            return false;
    }
    for (int i = 0; i < a->source_count; i++)
        if (!same_source(a, b, i)) return false;
    return true;
}

Stream table_commit(Context *context, Table *table, Program *program) {
    table->record_bytes = round_up(table->record_bytes, table->alignment);
    table->offset = program->table_bytes;
    Motion *motion = NEW(context, Motion, table->nest.depth);
    int64_t bytes = table->record_bytes;
    for (int loop = table->nest.depth - 1; loop >= 0; loop--) {
        if (!table->follows[loop]) continue;
        motion[loop].step = bytes;
        bytes = checked_product(context, bytes, table->nest.trips[loop]);
    }
    for (int t = program->tables.count - 1; t >= 0 && t >= program->tables.count - TABLES_COMPARED; t--)
        if (same_contents(table, program->tables.items[t]))
            return (Stream){MEMORY_TABLES, program->tables.items[t]->offset, motion};
    program->table_bytes = checked_sum(context, table->offset, round_up(bytes, MAX_VECTOR_BYTES));
    PUSH(context, program->tables, table);
    return (Stream){MEMORY_TABLES, table->offset, motion};
}

static void write_element(const Table *table, char *vector, int element, long double even, long double odd) {
    if (table->real_bytes == sizeof(float))
        memcpy(vector + (size_t)element * sizeof(float[2]), (float[]){(float)even, (float)odd}, sizeof(float[2]));
    else
        memcpy(vector + (size_t)element * sizeof(double[2]), (double[]){(double)even, (double)odd}, sizeof(double[2]));
}

static void write_field(const Table *table, const Field *field, int64_t record, char *to) {
    size_t element_bytes = 2 * (size_t)table->real_bytes;
    if (field->kind == FIELD_INDEX) {
        int64_t index = table_index(table, record, field->slots.slot[0]);
        *(int64_t *)(void *)to = index == HOLE ? 0 : index * table->real_bytes;
        return;
    }
    for (int e = 0; e < (field->kind == FIELD_FACTOR ? 1 : table->width); e++) {
        int slot = field->slots.slot[e];
        if (field->kind == FIELD_MASK) {
            bool present = slot != NONE && table_index(table, record, slot) != HOLE;
            memset(to + (size_t)e * element_bytes, present ? 0xFF : 0, element_bytes);
            continue;
        }
        Complex factor = slot == NONE ? (Complex){0, 0} : table_factor(table, record, slot);
        factor = (Complex){factor.re * field->scale, factor.im * field->scale};
        bool whole = field->kind == FIELD_FACTOR || field->kind == FIELD_FACTORS;
        write_element(table, to, e, factor.re, whole ? factor.im : factor.re);
        if (field->kind == FIELD_ALL_PARTS) write_element(table, to, table->width + e, factor.im, factor.im);
    }
}

void program_write_tables(const Program *program, char *tables) {
    for (int t = 0; t < program->tables.count; t++) {
        const Table *table = program->tables.items[t];
        char *record = tables + table->offset;
        for (int64_t r = 0; r < table->records; r++, record += table->record_bytes)
            for (int f = 0; f < table->fields.count; f++)
                write_field(table, &table->fields.items[f], r, record + table->field_offsets.items[f]);
    }
}
