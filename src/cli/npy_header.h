/* The start of a .npy file, up to its data. */
#pragma once

#include "formula/shapes.h"

#include <stdio.h>

typedef struct {
    char kind; /* b, i, u, f or c */
    int item_bytes;
    bool swapped, fortran_order;
    int rank;
    int64_t shape[MAX_ARRAY_RANK];
} NpyHeader;

/* From a NumPy type's code or name, such as >f8 or complex64. Returns NULL, or why a file of that type is refused. */
const char *npy_header_set_type(NpyHeader *header, const char *name);

NpyHeader npy_header_read(Context *context, const char *path, FILE *file);
Text npy_header_text(Context *context, const NpyHeader *header);
