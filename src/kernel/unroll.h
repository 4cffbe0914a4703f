/* Unrolls a formula over whole vectors: every lane gets the same arithmetic. */
#pragma once

#include "formula/term.h"
#include "kernel/value.h"

enum { MAX_KERNEL_LENGTH = 1 << 16 };

typedef struct {
    Builder *builder;
    Terms *terms;
    Map contents;
    int64_t work;
} Unroller;

/* x has term->columns values and y gets term->rows. */
void unroll(Unroller *u, const Term *term, const Value *x, Value *y);

/* Worked out once for each term. */
const int64_t *unroll_sources(Unroller *u, const Term *selection);
const Complex *unroll_entries(Unroller *u, const Term *diagonal);

/* Arena memory that counts against the limit on a kernel's size. */
void *unroll_allocate(Unroller *u, int64_t count, size_t size);
