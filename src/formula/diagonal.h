/* The entries of a diagonal term. Roots of unity are computed as they are asked for, so a huge one takes no memory. */
#pragma once

#include "formula/term.h"

/* A quicker way than evaluate() to the row sums of a large term. It returns NULL to decline. */
typedef struct RowSummer RowSummer;
struct RowSummer {
    const Complex *(*row_sums)(const RowSummer *self, const Term *term);
};

typedef struct {
    const Term *term;
    Roots roots;
    const Complex *entries;
} Diagonal;

/* summer may be NULL. */
Diagonal diagonal_open(Context *context, const Term *term, const RowSummer *summer);
Complex diagonal_at(const Diagonal *diagonal, int64_t i);
