/* Arrays in memory, and the conversion of a file's numbers to theirs. */
#pragma once

#include "base/reals.h"
#include "cli/npy_header.h"

/* In C order, of real or interleaved complex numbers. */
typedef struct {
    whorl_type type;
    bool is_real;
    int rank;
    int64_t shape[MAX_ARRAY_RANK], count;
    void *data;
} Array;

static inline int item_bytes(whorl_type type, bool is_real) { return real_bytes_of(type) * (is_real ? 1 : 2); }
static inline int64_t array_bytes(const Array *array) { return array->count * item_bytes(array->type, array->is_real); }

static inline ArrayShape array_shape(const Array *array) {
    ArrayShape shape = {array->rank};
    for (int i = 0; i < array->rank; i++) shape.sizes[i] = array->shape[i];
    return shape;
}

/* Sets the count from the shape. */
void array_count(Context *context, Array *array);
void array_allocate(Context *context, Array *array);

/* Of a file that holds it as it is. */
NpyHeader array_header(const Array *array);

bool needs_conversion(const NpyHeader *header, const Array *array);
/* Fills the array. It may be complex where the file is real. */
void array_convert(const NpyHeader *header, const unsigned char *from, const Array *array);
