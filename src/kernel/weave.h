/* Turns a kernel's formula into a block. It follows each element through the lanes: permutations move nothing, and the
 * elements are shuffled into new vectors only where a factor with lanes needs them side by side. */
#pragma once

#include "formula/term.h"
#include "kernel/value.h"

/* What each element of a vector stands for: input or output e of instance k is slot e·instances + k. NONE if unused. */
typedef struct {
    int slot[MAX_LANES];
} Slots;

/* The kernel's two ends in memory. Each call gets many vectors, so that they can share loads, stores and shuffles. */
typedef struct Ends Ends;
struct Ends {
    void (*gather)(Ends *self, const Slots *slots, Value *values, int count);
    void (*scatter)(Ends *self, const Slots *slots, const Value *values, int count);
};

/* Builds several instances of body, side by side in the lanes. */
void weave_kernel(Builder *b, Terms *t, const Term *body, int instances, Ends *ends);
