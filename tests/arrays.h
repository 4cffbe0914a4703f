/* A problem's arrays between unmapped pages, with a check that nothing but the output's elements changes. */
#pragma once

#include "support.h"

typedef struct {
    char *in, *out; /* element 0 */
    const Arrays *arrays;
    int real_bytes;
    Guarded memory[2];
    size_t bytes[2];
    char *before[2];
} Placed;

/* x is in the order of the input's axes. The gaps hold NaNs. */
Placed place_arrays(Context *context, const Arrays *arrays, int real_bytes, const Complex *x);

/* Reads the output, checks the rest, and unmaps the arrays. */
void collect_arrays(Context *context, Placed *placed, Complex *y);
