/* Multiplies a kernel's vectors by one of the diagonals that wait at a port. Factors that never change are constants of
 * the code, and the others come from a table. */
#pragma once

#include "kernel/product.h"
#include "loops/table.h"

typedef struct {
    Builder *builder;
    Kernel *kernel;
    Reader *reader;
    int track; /* in the reader's table */
    const Track *diagonal;
    bool is_general; /* the code must serve other factors too, so only ones are constants */
} Scaling;

struct Multiplier {
    Value (*times)(const Multiplier *self, const Scaling *scaling, Slots slots, Parts parts);
};

Value scaled(const Scaling *scaling, Slots slots, Parts parts);

/* Of interleaved numbers: the real (0) or the imaginary (1) part in both lanes. */
int repeated_part(Builder *b, int node, int part);
