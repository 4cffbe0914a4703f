/* Where the elements of a caller's array are. Everything here counts reals. */
#pragma once

#include "base/context.h"

typedef struct {
    int64_t size, stride;
} Axis;

typedef struct {
    const Axis *axes; /* most significant first */
    int count;
    int64_t imaginary; /* from a real part to its imaginary part; 0 for a real array */
} Layout;

/* The lowest and the highest offset from element 0, without the imaginary parts. */
typedef struct {
    int64_t low, high;
} Span;

Span layout_span(Context *context, Layout layout);

typedef enum { OVERLAP_NONE, OVERLAP_CERTAIN, OVERLAP_UNKNOWN } Overlap;

/* Whether two of its reals have one address. That is unknown where axes interleave over more than 2^22 reals. */
Overlap layout_overlap(Context *context, Layout layout);

/* "contiguous", or the sizes and strides of both. It leaves out how far apart split parts are. */
const char *layouts_text(Context *context, Layout in, Layout out);
