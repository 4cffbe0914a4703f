/* What a kernel needs that changes from trip to trip: twiddles, indices and masks. A table has one record for each
 * trip of the loops that its tracks depend on, in the order that they run. It is filled after the code is made. */
#pragma once

#include "kernel/weave.h"
#include "loops/port.h"

typedef enum {
    FIELD_FACTOR,     /* one real and one imaginary part, to broadcast */
    FIELD_FACTORS,    /* a vector of complex factors */
    FIELD_REAL_PARTS, /* a vector with each part twice */
    FIELD_ALL_PARTS,  /* that, then the same for the imaginary parts */
    FIELD_INDEX,      /* the map's entry, in bytes */
    FIELD_MASK,       /* ones where the map has no hole */
} FieldKind;

/* For the data alone, which gives indices and masks, or for diagonals, which give their product. */
Table *table_create(Context *context, const Nest *nest, const Track *tracks, int count, const Block *shape);

int64_t table_records(const Table *table);
/* In the first trip. */
Stride table_place(const Table *table, int slot);
/* The map's entry, or HOLE. */
int64_t table_index(const Table *table, int64_t record, int slot);
Complex table_factor(const Table *table, int64_t record, int slot);
/* False if all the slots, none of which is NONE, read the same entries. */
bool table_follows_lanes(const Table *table, const Slots *slots);

typedef struct {
    FieldKind kind;
    Slots slots;
    long double scale; /* multiplies its factors */
} Field;

/* Returns the field's offset in a record. */
int64_t table_add_field(Context *context, Table *table, const Field *field);

/* Gives the table its place in the program, once all its fields are added. */
Stream table_commit(Context *context, Table *table, Program *program);
