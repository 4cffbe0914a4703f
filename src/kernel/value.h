/* Arithmetic on vectors of interleaved complex numbers, simplified as it is built.
 * A constant factor stays pending until an addition can absorb it into an FMA, or the value must be stored. */
#pragma once

#include "base/roots.h"
#include "kernel/block.h"

/* scale · node, times i if turned. All zeros is the value zero. */
typedef struct {
    long double scale;
    int node;
    bool turned;
} Value;

static inline Value value_of(int node) { return (Value){.scale = 1, .node = node}; }
static inline bool is_zero(Value v) { return v.scale == 0; }
static inline int elements_per_vector(const Builder *b) { return b->block.lanes / 2; }

Value value_sum(Builder *b, Value x, Value y);
Value value_scaled(Value x, long double factor);
Value value_turned(Value x);
Value value_times(Builder *b, Value x, Complex factor);
/* One factor for each element of the vector. */
Value value_times_each(Builder *b, Value x, const Complex *factors);
/* The factors' real and imaginary parts, each in both lanes of its element. im may be NONE. */
Value value_times_nodes(Builder *b, Value x, int re, int im);

/* A node that holds the value with nothing pending. */
int value_node(Builder *b, Value x);
