/* Arithmetic on vectors, simplified as it is built. A constant factor stays pending until an addition can absorb it
 * into an FMA, or the value must be stored. Sums that differ only in sign share a node, which is how a complex formula
 * on real or symmetric data sheds its redundant half. */
#pragma once

#include "base/roots.h"
#include "kernel/block.h"

/* scale · node, times i if turned, which only interleaved complex numbers can be. All zeros is the value zero. */
typedef struct {
    long double scale;
    int node;
    bool turned;
} Value;

static inline Value value_of(int node) { return (Value){.scale = 1, .node = node}; }
static inline bool is_zero(Value v) { return v.scale == 0; }

Value value_sum(Builder *b, Value x, Value y);
Value value_scaled(Value x, long double factor);
Value value_turned(Value x);
/* One real factor for each lane. */
Value value_scaled_each(Builder *b, Value x, const long double *factors);
Value value_times_node(Builder *b, Value x, int node);

/* A node that holds the value with nothing pending. */
int value_node(Builder *b, Value x);

/* The vector with each even lane and the next exchanged. */
int parts_swapped(Builder *b, int node);
