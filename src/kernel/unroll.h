/* Unrolls a formula over whole vectors: every lane gets the same arithmetic. */
#pragma once

#include "formula/term.h"
#include "kernel/product.h"

enum { MAX_KERNEL_LENGTH = 1 << 16 };

/* A vector of complex numbers: interleaved in part[0], or planar, with the imaginary parts in part[1]. */
typedef struct {
    Value part[2];
} Element;

typedef struct {
    Builder *builder;
    Terms *terms;
    bool planar; /* as it must be for a term that is not complex-linear */
    Map contents;
    int64_t work;
} Unroller;

/* x has term->columns values and y gets term->rows. */
void unroll(Unroller *u, const Term *term, const Element *x, Element *y);

/* One of an element's two values, ready to be multiplied. */
Parts parts_of(Element x, bool planar, int part);

/* Worked out once for each term. */
const int64_t *unroll_sources(Unroller *u, const Term *selection);
const Complex *unroll_entries(Unroller *u, const Term *diagonal);

/* Arena memory that counts against the limit on a kernel's size. */
void *unroll_allocate(Unroller *u, int64_t count, size_t size);
