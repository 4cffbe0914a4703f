/* NumPy's .npy files: versions 1 to 3, either byte order, C or Fortran order. */
#pragma once

#include "base/context.h"

enum { NPY_MAX_RANK = 64 };

/* In C order, of real or interleaved complex numbers. */
typedef struct {
    whorl_type type;
    bool is_real;
    int rank;
    int64_t shape[NPY_MAX_RANK], count;
    void *data;
} Array;

/* Zeros of the given shape. */
void array_allocate(Context *context, Array *array);

void array_make_complex(Context *context, Array *array);

/* float16, float32 and complex64 give f32; every other number gives f64. */
Array npy_read(Context *context, const char *path);
void npy_write(Context *context, const char *path, const Array *array);
void npy_write_integers(Context *context, const char *path, const int64_t *integers, int64_t count);
