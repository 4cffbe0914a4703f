#include "formula/diagonal.h"

#include "base/integers.h"
#include "formula/evaluate.h"
#include "formula/operands.h"
#include "formula/selection.h"

#include <stdlib.h>

/* A larger move is quicker to evaluate once than to follow for each entry. */
enum { MOST_LEAVES_FOLLOWED = 32 };

static void sum_rows(Context *context, Diagonal *table, const RowSummer *summer) {
    const Term *term = table->term->child[0];
    table->summed = summer ? summer->row_sums(summer, term) : NULL;
    if (table->summed) return;
    Complex *ones = NEW(context, Complex, term->columns);
    for (int64_t i = 0; i < term->columns; i++) ones[i].re = 1;
    table->entries = evaluate(context, term, ones, 1);
}

static void open_parts(Context *context, Diagonal *whole, const RowSummer *summer) {
    const Term *term = whole->term;
    Diagonal *parts = NEW(context, Diagonal, term->count);
    int64_t *starts = NEW(context, int64_t, 2 * term->count + 2);
    for (int64_t p = 0; p < term->count; p++) {
        parts[p] = diagonal_open(context, term->child[p], summer);
        starts[2 * p + 2] = starts[2 * p] + term->child[p]->rows;
        starts[2 * p + 3] = starts[2 * p + 1] + term->child[p]->columns;
    }
    whole->parts = parts;
    whole->sources = starts;
}

Diagonal diagonal_open(Context *context, const Term *term, const RowSummer *summer) {
    Diagonal result = {.term = term};
    if (term->kind == TERM_TABLE &&
        !(term_is(term->child[0], IS_MOVE | IS_LINEAR) && term->leaves <= MOST_LEAVES_FOLLOWED))
        sum_rows(context, &result, summer);
    else if (has_children(term) && term->kind != TERM_INVERSE)
        open_parts(context, &result, summer);
    else if (term->kind == TERM_TWIDDLE)
        result.roots = roots_create(context, term->param[2], term->rows);
    else if (term->kind == TERM_RAMP)
        result.roots = roots_create(context, term->param[1], term->rows);
    else if (term->kind == TERM_CHIRP)
        result.roots = roots_create(context, 2 * term->param[1], term->rows);
    else if (!term_is(term, IS_DIAGONAL) && term->kind != TERM_WINDOW)
        result.sources = selection_sources(context, term);
    return result;
}

__attribute__((always_inline)) static inline Complex atom_entry(const Diagonal *diagonal, int64_t i) {
    const Term *term = diagonal->term;
    if (diagonal->summed) return (Complex){diagonal->summed[2 * i], diagonal->summed[2 * i + 1]};
    if (!diagonal->roots.order)
        return term->kind == TERM_DIAGONAL ? term->numbers[i].value
               : term->kind == TERM_DATA   ? data_entry(term, i)
                                           : diagonal->entries[i];
    int64_t order = llabs(diagonal->roots.order);
    return roots_at(&diagonal->roots, term->kind == TERM_RAMP ? i
                                      : term->kind == TERM_CHIRP
                                          ? product_modulo(i, i, order)
                                          : product_modulo(i / term->param[1], i % term->param[1], order));
}

static int64_t part_with_row(const Diagonal *sum, int64_t row) {
    int64_t low = 0;
    for (int64_t high = sum->term->count; high - low > 1;)
        *(sum->sources[(low + high) / 2 * 2] <= row ? &low : &high) = (low + high) / 2;
    return low;
}

/* An entry so far: a list of its factors, or else the last of them and the product of the others. Most entries have
 * one, and long doubles are slow even to copy. */
typedef struct {
    AtomEntry *listed, last;
    int count;
    Complex others;
} Factor;

static Complex value_of(const Factor *factor) {
    if (factor->count == 0 || !factor->last.atom) return (Complex){factor->count == 0, 0};
    if (factor->count == 1) return atom_entry(factor->last.atom, factor->last.index);
    return complex_product(factor->others, atom_entry(factor->last.atom, factor->last.index));
}

static void multiply(Factor *factor, const Diagonal *atom, int64_t i) {
    if (factor->listed)
        factor->listed[factor->count] = (AtomEntry){atom, i};
    else if (factor->count > 0)
        factor->others = value_of(factor);
    factor->last = (AtomEntry){atom, i};
    factor->count++;
}

/* Returns the column of row i's entry, or NO_SOURCE, and multiplies the factor by the entry. */
static int64_t follow(const Diagonal *move, int64_t i, Factor *factor) {
    const Term *term = move->term;
    if (move->parts && term->kind == TERM_KRONECKER) {
        const Term *right = term->child[1];
        int64_t high = follow(&move->parts[0], i / right->rows, factor),
                low = follow(&move->parts[1], i % right->rows, factor);
        return high == NO_SOURCE || low == NO_SOURCE ? NO_SOURCE : high * right->columns + low;
    }
    if (move->parts && term->kind == TERM_DIRECT_SUM) {
        int64_t p = part_with_row(move, i), column = follow(&move->parts[p], i - move->sources[2 * p], factor);
        return column == NO_SOURCE ? NO_SOURCE : move->sources[2 * p + 1] + column;
    }
    if (move->parts) {
        int64_t column = i;
        for (int64_t p = 0; p < term->count && column != NO_SOURCE; p++)
            column = follow(&move->parts[p], column, factor);
        if (term->kind == TERM_TABLE && column == NO_SOURCE) multiply(factor, NULL, 0);
        return term->kind == TERM_TABLE ? i : column;
    }
    if (term->kind == TERM_WINDOW) return window_source(term, i);
    if (move->sources) return move->sources[i];
    if (!term_is(term, IS_SELECTION)) multiply(factor, move, i);
    return i;
}

Complex diagonal_at(const Diagonal *diagonal, int64_t i) {
    if (!diagonal->parts && !term_is(diagonal->term, IS_SELECTION)) return atom_entry(diagonal, i);
    Factor factor = {0};
    follow(diagonal, i, &factor);
    return value_of(&factor);
}

void diagonal_rounded(const Diagonal *diagonal, int64_t i, long double scale, double parts[2]) {
    while (diagonal->term->kind == TERM_COMPACT) diagonal = diagonal->parts;
    AtomEntry only = {diagonal, i};
    Factor factor;
    factor.listed = NULL;
    factor.count = 1;
    if (diagonal->parts || term_is(diagonal->term, IS_SELECTION)) {
        factor.count = 0;
        follow(diagonal, i, &factor);
        only = factor.count == 1 ? factor.last : (AtomEntry){0};
    }
    Complex entry = only.atom ? atom_entry(only.atom, only.index) : value_of(&factor);
    parts[0] = (double)(scale * entry.re);
    parts[1] = (double)(scale * entry.im);
}

int diagonal_factors(const Diagonal *diagonal, int64_t i, AtomEntry *factors) {
    Factor factor = {.listed = factors};
    follow(diagonal, i, &factor);
    return factor.count;
}
