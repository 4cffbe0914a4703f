/* The entries of a diagonal term. They are computed as they are asked for, so that a huge one takes little memory. */
#pragma once

#include "formula/term.h"

/* A quicker way than evaluate() to the row sums of a large term. It returns NULL to decline. */
typedef struct RowSummer RowSummer;
struct RowSummer {
    const double *(*row_sums)(const RowSummer *self, const Term *term); /* interleaved */
};

/* The row sums of a linear move, which for a diagonal are its entries. */
typedef struct Diagonal Diagonal;
struct Diagonal {
    const Term *term;
    Roots roots;
    const Complex *entries;
    const double *summed;   /* in place of those, from a RowSummer */
    const int64_t *sources; /* of a selection; or where the parts of a direct sum start, as row and column */
    const Diagonal *parts;
};

/* summer may be NULL. */
Diagonal diagonal_open(Context *context, const Term *term, const RowSummer *summer);
Complex diagonal_at(const Diagonal *diagonal, int64_t i);
/* That times the scale, and quicker. */
void diagonal_rounded(const Diagonal *diagonal, int64_t i, long double scale, double parts[2]);

/* An entry of a diagonal that has no parts. Without one, it is zero. */
typedef struct {
    const Diagonal *atom;
    int64_t index;
} AtomEntry;

/* Lists those whose product is entry i, and returns how many. They are at most the term's leaves times its depth. */
int diagonal_factors(const Diagonal *diagonal, int64_t i, AtomEntry *factors);
