/* The start of a .npy file, up to its data. */
#pragma once

#include "base/text.h"
#include "cli/npy.h"

#include <stdio.h>

typedef struct {
    char kind; /* b, i, u, f or c */
    int item_bytes;
    bool swapped, fortran_order;
    int rank;
    int64_t shape[NPY_MAX_RANK];
} NpyHeader;

NpyHeader npy_header_read(Context *context, const char *path, FILE *file);
Text npy_header_text(Context *context, const NpyHeader *header);
