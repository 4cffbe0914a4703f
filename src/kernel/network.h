/* Builds any vectors from the lanes of others, with shuffles of at most two inputs.
 * Vectors that draw on the same sources share their intermediate steps, so a ν×ν transpose takes ν·log ν. */
#pragma once

#include "kernel/block.h"

typedef struct {
    int node, lane; /* node is NONE where any value will do */
} Pick;

typedef struct {
    Pick lane[MAX_LANES];
} Wanted;

Wanted wanted_nothing(void);

/* Gives NONE for a vector that wants nothing. */
int *build_network(Builder *b, const Wanted *wanted, int count);
