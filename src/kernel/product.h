/* Complex multiplication of vectors in any arrangement. A lane holds a real or an imaginary part; its partner, the
 * other part of the same number, is in the same lane of another value. */
#pragma once

#include "kernel/value.h"

typedef struct {
    Value value, partner; /* for interleaved numbers, partner is not needed */
    bool interleaved;
    unsigned imaginary_lanes; /* one bit each */
} Parts;

enum { ODD_LANES = 0xAAAA };

static inline Parts interleaved_parts(Value value) {
    return (Parts){.value = value, .interleaved = true, .imaginary_lanes = ODD_LANES};
}

/* By one constant. */
Value parts_times(Builder *b, Parts x, Complex factor);
/* By one constant for each lane. */
Value parts_times_each(Builder *b, Parts x, const Complex *factors);
/* By factors whose real and imaginary parts are nodes. */
Value parts_times_nodes(Builder *b, Parts x, int re, int im);
