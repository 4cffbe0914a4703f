#include "loops/table.h"

#include "base/integers.h"
#include "base/q15.h"
#include "machine/machine.h"

#include <string.h>

/* A convolution runs one transform twice, so its tables repeat, and not far apart. Fields repeat within a kernel. */
enum { TABLES_COMPARED = 32, FIELDS_COMPARED = 256 };

typedef struct {
    Track track;
    const Stride *records;
    Stride *slots; /* in the first record */
} Source;

struct Table {
    Nest nest;
    int real_bytes, lanes;
    Source *sources;
    int source_count;
    bool *follows; /* for each loop */
    int64_t records, record_bytes, alignment, offset;
    LIST(Field) fields;
    LIST(int64_t) field_offsets;
    ColumnList columns;
};

static bool depends_on(const Track *track, int loop) {
    Stride step = track->view.loops[loop].step;
    return track->diagonal ? step.key != 0 || step.address != 0 : step.key != 0 && !track->view.is_folded;
}

static Stride *record_places(Context *context, const Table *table, const Track *track) {
    Stride *places = NEW(context, Stride, table->records);
    int64_t done = 1;
    for (int loop = table->nest.depth - 1; loop >= 0; loop--) {
        if (!table->follows[loop]) continue;
        LoopStride stride = track->view.loops[loop];
        if (!track->diagonal) stride.step.address = stride.back.address = 0;
        int64_t end = done * table->nest.trips[loop];
        for (int64_t i = done; i < end; i++) places[i] = stride_sum(places[i - done], stride.step);
        for (int64_t i = end - done; i < end; i++) places[i] = stride_sum(places[i], stride_times(stride.back, -1));
        done = end;
    }
    return places;
}

static Stride *slot_places(Context *context, const Nest *nest, const View *view) {
    const Stride *elements = view_places(context, view);
    Stride *places = NEW(context, Stride, 2 * view_length(view) * nest->lanes), *next = places;
    for (int64_t e = 0; e < view_length(view); e++) {
        for (int lane = 0; lane < nest->lanes; lane++, next += 2) {
            next[0] = stride_sum(elements[e], stride_times(view->lane, lane));
            next[1] = stride_sum(next[0], view->imaginary);
        }
    }
    return places;
}

Reader table_create(Context *context, const Nest *nest, const Track *tracks, int count, const Block *shape) {
    Table *table = NEW(context, Table, 1);
    *table = (Table){*nest,        shape->real_bytes,
                     shape->lanes, NEW(context, Source, count),
                     count,        NEW(context, bool, nest->depth),
                     .records = 1, .alignment = 1};
    for (int loop = 0; loop < nest->depth; loop++) {
        for (int i = 0; i < count; i++) table->follows[loop] |= depends_on(&tracks[i], loop);
        if (table->follows[loop]) table->records = checked_product(context, table->records, nest->trips[loop]);
    }
    for (int i = 0; i < count; i++)
        table->sources[i] =
            (Source){tracks[i], record_places(context, table, &tracks[i]), slot_places(context, nest, &tracks[i].view)};
    return (Reader){table, NONE};
}

int64_t table_records(const Table *table) { return table->records; }

Stride table_place(const Table *table, int track, int64_t record, int slot) {
    return stride_sum(table->sources[track].slots[slot], table->sources[track].records[record]);
}

const Diagonal *table_diagonal(const Table *table, int track) { return table->sources[track].track.diagonal; }

int64_t table_entry(const Table *table, int track, int64_t record, int slot) {
    return view_address(&table->sources[track].track.view, table_place(table, track, record, slot));
}

Complex table_factor(const Table *table, int track, int64_t record, int slot) {
    int64_t entry = table_entry(table, track, record, slot);
    return entry == HOLE ? (Complex){1, 0} : diagonal_at(table_diagonal(table, track), entry);
}

static bool same_field(const Table *table, const Field *a, const Field *b) {
    if (a->kind != b->kind || a->track != b->track || a->scale != b->scale) return false;
    if (a->kind == FIELD_INDEX) return a->indices == b->indices;
    if (a->kind == FIELD_MASK) return memcmp(a->present, b->present, (size_t)table->lanes * sizeof(bool *)) == 0;
    /* Under I ⊗ D, different slots have one factor. */
    const Stride *places = table->sources[a->track].slots;
    for (int i = 0; i < (a->kind == FIELD_FACTOR ? 1 : table->lanes); i++)
        if (!stride_equal(places[a->slots.slot[i]], places[b->slots.slot[i]])) return false;
    return true;
}

static int64_t offset_of(Context *context, Table *table, const Field *field) {
    for (int f = table->fields.count - 1; f >= 0 && f >= table->fields.count - FIELDS_COMPARED; f--)
        if (same_field(table, field, &table->fields.items[f])) return table->field_offsets.items[f];
    int64_t unit = field->kind == FIELD_INDEX ? (int64_t)sizeof(int64_t)
                                              : table->real_bytes * (field->kind == FIELD_FACTOR ? 2 : table->lanes);
    int64_t offset = round_up(table->record_bytes, unit);
    table->record_bytes = offset + (field->kind == FIELD_ALL_PARTS ? 2 : 1) * unit;
    table->alignment = max64(table->alignment, unit);
    PUSH(context, table->fields, *field);
    PUSH(context, table->field_offsets, offset);
    return offset;
}

Access table_field(Context *context, Kernel *kernel, Reader *reader, const Field *field) {
    if (reader->stream == NONE) reader->stream = kernel->stream_count++;
    return (Access){.stream = reader->stream,
                    .lanes = all_lanes(&kernel->block),
                    .broadcast = field->kind == FIELD_FACTOR,
                    .index_stream = NONE,
                    .offset = offset_of(context, reader->table, field)};
}

static bool same_source(const Table *a, const Table *b, int i) {
    const Source *x = &a->sources[i], *y = &b->sources[i];
    int64_t slots = 2 * view_length(&x->track.view) * a->nest.lanes;
    return x->track.diagonal == y->track.diagonal && x->track.view.map == y->track.view.map &&
           x->track.view.is_folded == y->track.view.is_folded &&
           slots == 2 * view_length(&y->track.view) * b->nest.lanes &&
           memcmp(x->slots, y->slots, (size_t)slots * sizeof(Stride)) == 0 &&
           memcmp(x->records, y->records, (size_t)a->records * sizeof(Stride)) == 0;
}

static bool same_contents(const Table *a, const Table *b) {
    if (a->records != b->records || a->lanes != b->lanes || a->source_count != b->source_count ||
        a->fields.count != b->fields.count)
        return false;
    for (int i = 0; i < a->source_count; i++)
        if (!same_source(a, b, i)) return false;
    for (int f = 0; f < a->fields.count; f++)
        if (!same_field(a, &a->fields.items[f], &b->fields.items[f])) return false;
    return true;
}

static void add_columns(Context *context, Table *table, const Field *field, int64_t offset) {
    int places = field->kind == FIELD_INDEX ? 1 : field->kind == FIELD_FACTOR ? 2 : table->lanes;
    for (int i = 0; i < places; i++) {
        if (field->kind >= FIELD_INDEX) {
            PUSH(context, table->columns, (Column){field, offset + i * table->real_bytes, .slot = i});
            continue;
        }
        if (i == 0 || (field->kind != FIELD_FACTOR && field->slots.slot[i] != field->slots.slot[i - 1]))
            PUSH(context, table->columns, (Column){field, offset, field->slots.slot[i]});
        Column *column = &table->columns.items[table->columns.count - 1];
        column->places[i % 2 && (field->kind == FIELD_FACTOR || field->kind == FIELD_FACTORS)] |= 1U << i;
        if (field->kind == FIELD_ALL_PARTS) column->places[1] |= 1U << (table->lanes + i);
    }
}

static int64_t place_in_program(Context *context, Table *table, int64_t bytes, Program *program) {
    for (int t = program->tables.count - 1; t >= 0 && t >= program->tables.count - TABLES_COMPARED; t--)
        if (same_contents(table, program->tables.items[t])) return program->tables.items[t]->offset;
    for (int f = 0; f < table->fields.count; f++)
        add_columns(context, table, &table->fields.items[f], table->field_offsets.items[f]);
    table->offset = program->table_bytes;
    program->table_bytes = checked_sum(context, table->offset, round_up(bytes, MAX_VECTOR_BYTES));
    PUSH(context, program->tables, table);
    return table->offset;
}

void table_commit(Context *context, Kernel *kernel, const Reader *reader, Program *program) {
    if (reader->stream == NONE) return;
    Table *table = reader->table;
    table->record_bytes = round_up(table->record_bytes, table->alignment);
    Motion *motion = NEW(context, Motion, table->nest.depth);
    int64_t bytes = table->record_bytes;
    for (int loop = table->nest.depth - 1; loop >= 0; loop--) {
        if (!table->follows[loop]) continue;
        motion[loop].step = bytes;
        bytes = checked_product(context, bytes, table->nest.trips[loop]);
    }
    kernel->streams[reader->stream] = (Stream){MEMORY_TABLES, place_in_program(context, table, bytes, program), motion};
}

TableLayout table_layout(const Table *table) {
    return (TableLayout){table->offset, table->records, table->record_bytes, table->columns};
}

int64_t column_integer(const Column *column, int64_t record) {
    const Field *field = column->field;
    if (field->kind == FIELD_INDEX) return field->indices[record];
    return field->present[column->slot] && field->present[column->slot][record] ? -1 : 0;
}

static void write_part(const Table *table, void *vector, unsigned places, double value) {
    for (; places; places &= places - 1) {
        if (is_fixed_point(table->real_bytes))
            ((int16_t *)vector)[__builtin_ctz(places)] = q15_factor(value);
        else if (table->real_bytes == sizeof(float))
            ((float *)vector)[__builtin_ctz(places)] = (float)value;
        else
            ((double *)vector)[__builtin_ctz(places)] = value;
    }
}

static void write_column(const Table *table, const Column *column, int64_t record, char *to) {
    const Field *field = column->field;
    if (field->kind == FIELD_INDEX) {
        *(int64_t *)(void *)to = column_integer(column, record) * table->real_bytes;
    } else if (field->kind == FIELD_MASK) {
        memset(to, (int)column_integer(column, record), (size_t)table->real_bytes);
    } else {
        double parts[2] = {(double)field->scale, 0};
        int64_t entry = table_entry(table, field->track, record, column->slot);
        if (entry != HOLE) diagonal_rounded(table_diagonal(table, field->track), entry, field->scale, parts);
        for (int part = 0; part < 2; part++) write_part(table, to, column->places[part], parts[part]);
    }
}

void table_write(const Table *table, char *to) {
    const Column *first = table->columns.items, *end = first + table->columns.count;
    for (int64_t r = 0; r < table->records; r++, to += table->record_bytes)
        for (const Column *column = first; column < end; column++) write_column(table, column, r, to + column->offset);
}

void program_write_tables(const Program *program, char *tables) {
    for (int t = 0; t < program->tables.count; t++)
        table_write(program->tables.items[t], tables + program->tables.items[t]->offset);
}
