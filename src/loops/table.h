/* What a kernel needs that changes from trip to trip: twiddles, indices and masks. A table has one record for each
 * trip of the loops that its tracks depend on, in the order that they run. It is filled after the code is made. */
#pragma once

#include "kernel/spots.h"
#include "loops/port.h"

typedef enum {
    FIELD_FACTOR,     /* one real and one imaginary part, to broadcast */
    FIELD_FACTORS,    /* a vector with real parts in its even lanes and imaginary parts in its odd ones */
    FIELD_REAL_PARTS, /* a vector */
    FIELD_ALL_PARTS,  /* that, then a vector of the imaginary parts */
    FIELD_INDEX,      /* in bytes */
    FIELD_MASK,
} FieldKind;

typedef struct {
    FieldKind kind;
    int track;
    long double scale; /* multiplies its factors */
    union {
        Slots slots;
        const int64_t *indices;         /* for each record, in reals */
        const bool *present[MAX_LANES]; /* for each record; NULL for a lane that never is */
    };
} Field;

/* A table, and the stream that the kernel reads it through from its first field on. */
typedef struct {
    Table *table;
    int stream;
} Reader;

/* For the data alone, which gives indices and masks, or for diagonals. */
Reader table_create(Context *context, const Nest *nest, const Track *tracks, int count, const Block *shape);

int64_t table_records(const Table *table);
/* Where a slot is in a track's view. The loops' addresses are in it only for a diagonal. */
Stride table_place(const Table *table, int track, int64_t record, int slot);
const Diagonal *table_diagonal(const Table *table, int track);
/* Which of that diagonal's entries; HOLE for a factor of 1. */
int64_t table_entry(const Table *table, int track, int64_t record, int slot);
Complex table_factor(const Table *table, int track, int64_t record, int slot);

/* Adds a field unless it is there, and returns the load of its first vector. */
Access table_field(Context *context, Kernel *kernel, Reader *reader, const Field *field);

/* Gives a table that has fields its place in the program, and the kernel its stream. */
void table_commit(Context *context, Kernel *kernel, const Reader *reader, Program *program);

/* One number of each record: an index, a lane of a mask, or a factor. */
typedef struct {
    const Field *field;
    int64_t offset;     /* in bytes */
    int slot;           /* or the lane of the mask */
    unsigned places[2]; /* of a factor's real and imaginary part: one bit for each real from the offset on */
} Column;

typedef LIST(Column) ColumnList;

typedef struct {
    int64_t offset, records, record_bytes;
    ColumnList columns;
} TableLayout;

/* These are for a program's tables. */
TableLayout table_layout(const Table *table);
/* An index in reals, or a mask's 0 or -1. */
int64_t column_integer(const Column *column, int64_t record);
void table_write(const Table *table, char *to);
