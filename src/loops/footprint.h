/* The memory that one stream of a kernel touches while some of the loops around it run. */
#pragma once

#include "loops/program.h"

/* Runs of equal length within [low, high), in bytes, with the other loops at their first trip. */
typedef struct {
    double low, high, run, runs;
    double spacing; /* between the nearest two runs; infinite if there is one */
} Footprint;

/* What a kernel's accesses to one stream cover. It has no runs if there are none. */
typedef struct {
    Footprint plain, mirrored; /* the latter moves by an index stream as well */
    int mirror_stream;
    int index_table; /* NONE, or one that moves the plain accesses in ways that are not followed here */
} Pattern;

Pattern pattern_of(Context *context, const Kernel *kernel, int stream);

/* Those of the loops around a kernel that run, by depth. */
typedef struct {
    const int64_t *trips;
    int first, end;
} Loops;

Footprint footprint_of(const Kernel *kernel, int stream, const Pattern *pattern, Loops loops);

/* In whole lines. */
double footprint_bytes(Footprint footprint, int line_bytes);

/* The bytes that an operation loads or stores. */
int access_bytes(const Block *block, const Op *op);
