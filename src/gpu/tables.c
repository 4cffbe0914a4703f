#include "gpu/tables.h"

#include "base/integers.h"

#include <string.h>

DeviceTables device_tables(Context *context, const Program *program, int real_bytes) {
    enum { LINE_BYTES = 128 };
    DeviceTables all = {NEW(context, DeviceTable, program->tables.count), program->tables.count, real_bytes};
    int64_t pair = 2 * (int64_t)real_bytes;
    for (int t = 0; t < all.count; t++) {
        all.items[t] = (DeviceTable){table_layout(program->tables.items[t]), all.size / real_bytes};
        all.size +=
            round_up(all.items[t].layout.records * round_up(all.items[t].layout.record_bytes, pair), LINE_BYTES);
    }
    char *bytes = NEW(context, char, all.size);
    for (int t = 0; t < all.count; t++) {
        ArenaMark mark = context->arena;
        const DeviceTable *table = &all.items[t];
        int64_t record_bytes = table->layout.record_bytes;
        char *records = NEW(context, char, table->layout.records *record_bytes),
             *first = bytes + table->start * real_bytes;
        table_write(program->tables.items[t], records);
        for (int64_t r = 0; r < table->layout.records; r++)
            for (int64_t offset = 0; offset < record_bytes; offset += pair)
                memcpy(first + r * pair + place_in_record(&all, table, offset) * real_bytes,
                       records + r * record_bytes + offset, (size_t)min64(pair, record_bytes - offset));
        arena_release(context, mark);
    }
    all.bytes = bytes;
    return all;
}

const DeviceTable *table_for(const DeviceTables *tables, const Stream *stream) {
    const DeviceTable *table = tables->items;
    while (table->layout.offset != stream->offset) table++;
    return table;
}

int64_t place_in_record(const DeviceTables *tables, const DeviceTable *table, int64_t offset) {
    int64_t real = offset / tables->real_bytes;
    return real / 2 * 2 * table->layout.records + real % 2;
}

const Column *column_at(const DeviceTable *table, int64_t offset) {
    const Column *column = table->layout.columns.items;
    while (column->offset != offset) column++;
    return column;
}
