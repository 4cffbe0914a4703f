/* A program's tables as a GPU reads them: pair by pair and then record by record, so that a warp's loads are
 * neighbours. */
#pragma once

#include "loops/table.h"

typedef struct {
    TableLayout layout;
    int64_t start; /* in reals */
} DeviceTable;

typedef struct {
    DeviceTable *items;
    int count, real_bytes;
    const char *bytes;
    int64_t size;
} DeviceTables;

DeviceTables device_tables(Context *context, const Program *program, int real_bytes);
const DeviceTable *table_for(const DeviceTables *tables, const Stream *stream);

/* In reals, from the start of a record's first pair; the argument is in bytes from the start of its record. */
int64_t place_in_record(const DeviceTables *tables, const DeviceTable *table, int64_t offset);
/* The index or the lane of a mask that lies there. */
const Column *column_at(const DeviceTable *table, int64_t offset);
