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
    Footprint once;
    int index_stream; /* NONE, or a table that moves the accesses in ways that are not followed here */
} Pattern;

Pattern pattern_of(Context *context, const Kernel *kernel, int stream);

/* Over the loops from `first` to the innermost, of the `depth` that are around the kernel. */
Footprint footprint_of(const Kernel *kernel, int stream, const Pattern *pattern, const int64_t *trips, int first,
                       int depth);

/* In whole lines. */
double footprint_bytes(Footprint footprint, int line_bytes);

/* The bytes that an operation loads or stores. */
int access_bytes(const Block *block, const Op *op);
