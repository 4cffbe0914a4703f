#include "formula/diagonal.h"

#include "base/integers.h"
#include "formula/evaluate.h"

#include <stdlib.h>

static const Complex *row_sums(Context *context, const Term *term, const RowSummer *summer) {
    const Complex *sums = summer ? summer->row_sums(summer, term) : NULL;
    if (sums) return sums;
    Complex *ones = NEW(context, Complex, term->columns);
    for (int64_t i = 0; i < term->columns; i++) ones[i].re = 1;
    return evaluate(context, term, ones, 1);
}

static const Complex *concatenated(Context *context, const Term *sum, const RowSummer *summer) {
    Complex *entries = NEW(context, Complex, sum->rows), *next = entries;
    for (int64_t p = 0; p < sum->count; p++) {
        Diagonal part = diagonal_open(context, sum->child[p], summer);
        for (int64_t i = 0; i < part.term->rows; i++) *next++ = diagonal_at(&part, i);
    }
    return entries;
}

Diagonal diagonal_open(Context *context, const Term *term, const RowSummer *summer) {
    Diagonal result = {.term = term};
    switch (term->kind) {
    case TERM_COMPACT: return diagonal_open(context, term->child[0], summer);
    case TERM_TWIDDLE: result.roots = roots_create(context, term->param[2], term->rows); break;
    case TERM_RAMP: result.roots = roots_create(context, term->param[1], term->rows); break;
    case TERM_CHIRP: result.roots = roots_create(context, 2 * term->param[1], term->rows); break;
    case TERM_TABLE: result.entries = row_sums(context, term->child[0], summer); break;
    case TERM_DIRECT_SUM: result.entries = concatenated(context, term, summer); break;
    case TERM_PRODUCT:
    case TERM_KRONECKER: result.entries = row_sums(context, term, NULL); break;
    default: break;
    }
    return result;
}

Complex diagonal_at(const Diagonal *diagonal, int64_t i) {
    const Term *term = diagonal->term;
    const Roots *roots = &diagonal->roots;
    if (diagonal->entries) return diagonal->entries[i];
    switch (term->kind) {
    case TERM_TWIDDLE:
        return roots_at(roots, product_modulo(i / term->param[1], i % term->param[1], llabs(roots->order)));
    case TERM_RAMP: return roots_at(roots, i);
    case TERM_CHIRP: return roots_at(roots, product_modulo(i, i, llabs(roots->order)));
    case TERM_DIAGONAL: return term->numbers[i].value;
    default: return (Complex){1, 0};
    }
}
