/* Arrays in files: NumPy's .npy, in versions 1 to 3, either byte order, C or Fortran order; or raw, with no header. */
#pragma once

#include "cli/array.h"

typedef struct {
    const char *path;
    FILE *file;
    NpyHeader header;
    bool is_seekable;
    int64_t offset; /* of the data, if it is */
} ArrayFile;

ArrayFile npy_open(Context *context, const char *path);
/* With rank 0, it has one axis, as long as the file. */
ArrayFile raw_open(Context *context, const char *path, const char *type, const int64_t *shape, int rank);

bool has_npy_name(const char *path);

/* With no data yet. float16, float32 and complex64 give f32; every other number gives f64. */
Array array_in(Context *context, const ArrayFile *file);
void array_read(Context *context, const ArrayFile *file, Array *array);
/* The memory that that takes. */
int64_t bytes_to_read(const ArrayFile *file, const Array *array);

/* What comes before the array's data in a file. */
Text array_preamble(Context *context, const Array *array, bool is_raw);
void array_write(Context *context, const char *path, const Array *array, bool is_raw);
void npy_write(Context *context, const char *path, const NpyHeader *header, const void *data, int64_t count);
void npy_write_integers(Context *context, const char *path, const int64_t *integers, int64_t count);
