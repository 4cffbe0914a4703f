/* A program as C: its tables, a function for each kernel, and one with the loops. A file has several units if a table
 * is a spectrum that has to be computed. */
#pragma once

#include "gen/c/statements.h"
#include "loops/program.h"

typedef struct {
    Terms *terms;
    Text *text;
    const char *name;
    Style style;
    bool omits_tables; /* their contents; such code is only for reading */
    bool has_filler;   /* the functions that fill long tables are printed */
    Map imports;
} SourceFile;

/* In a local store: the bytes of the workspace that the caller brings a table to. */
typedef struct {
    int64_t offset, bytes;
} StoredTable;

typedef struct {
    SourceFile *file;
    const char *name;
    const Target *target;
    const Program *program;
    int64_t gap;      /* the stand-in for the distance between the parts of a split array */
    bool is_split[2]; /* the input, the output */
    bool in_place;
    const StoredTable *stored; /* for each table; NULL where kernels read the tables themselves */
} Unit;

/* Each is in bytes of a workspace that is aligned for any vector. */
typedef struct {
    int64_t to_run, to_fill; /* the latter is 0 if all tables are constants */
} Needs;

/* Prints `int NAME_run(arrays, char *work)`, and if need be `void NAME_fill(char *work)`. */
Needs print_unit(const Unit *unit);

/* As parameters, or as arguments. */
const char *unit_arrays(const Unit *unit, bool with_types);

/* Whether each access is to one part of a split array, whatever the loops do. */
bool keeps_parts_apart(const Program *program, Memory memory, int64_t gap_bytes);

/* The rest is between unit.c, which has the loops, and the other files here. */

/* Returns what filling them needs. */
int64_t print_tables(const Unit *unit);
bool holds_integers(const Table *table);

/* A kernel's function, and which of its streams it takes. */
typedef struct {
    const char *name, *bypassing; /* the latter is NULL, or a twin whose stores go past the caches */
    bool takes[MAX_STREAMS][2];   /* for a split array, each part */
} Callee;

Callee print_kernel(const Unit *unit, const Kernel *kernel, Map *printed);
/* The one that a stream starts in. */
int table_of(const Program *program, const Stream *stream);
bool is_split_memory(const Unit *unit, Memory memory);
