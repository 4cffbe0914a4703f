#include "formula/selection.h"

#include "base/integers.h"

static int64_t reversed_digits(int64_t i, int64_t n, int64_t radix) {
    int64_t reversed = 0;
    for (; n > 1; n /= radix, i /= radix) reversed = reversed * radix + i % radix;
    return reversed;
}

static int64_t extended_source(int64_t i, int64_t n, Border border) {
    if (i >= 0 && i < n) return i;
    int64_t period = border == BORDER_SYMMETRIC  ? 2 * n
                     : border == BORDER_REFLECT  ? max64(2 * n - 2, 1)
                     : border == BORDER_PERIODIC ? n
                                                 : n + n % 2;
    int64_t place = product_modulo(i, 1, period);
    switch (border) {
    case BORDER_ZERO: return NO_SOURCE;
    case BORDER_CONSTANT: return i < 0 ? 0 : n - 1;
    case BORDER_SYMMETRIC: return min64(place, period - 1 - place);
    case BORDER_REFLECT: return min64(place, period - place);
    default: return min64(place, n - 1);
    }
}

/* before is the source of row i - 1. */
static int64_t atom_source(const Term *term, int64_t i, int64_t before) {
    const int64_t *p = term->param;
    int64_t n = term->rows, columns = term->columns;
    switch (term->kind) {
    case TERM_STRIDE: return i == 0 ? 0 : before + p[1] < n ? before + p[1] : before + p[1] - n + 1;
    case TERM_REVERSAL: return n - 1 - i;
    case TERM_DIGIT_REVERSAL: return reversed_digits(i, n, p[1]);
    case TERM_WINDOW: return window_source(term, i);
    case TERM_CYCLE: return i == 0 || before + 1 == columns ? 0 : before + 1;
    case TERM_FRAMES: return i / p[1] * p[2] + i % p[1] * p[3];
    case TERM_EXTENSION: return extended_source(i + p[2], columns, (Border)p[3]);
    case TERM_ROTATION: return i == 0 ? product_modulo(p[1], 1, n) : before + 1 == n ? 0 : before + 1;
    case TERM_FOLD: return i % 2 ? n - 1 - i / 2 : i / 2;
    case TERM_POWERS: return i < 2 ? i : product_modulo(before, p[1], n);
    case TERM_MODULAR: return (product_modulo(i / p[1], p[2], n) + product_modulo(i % p[1], p[3], n)) % n;
    case TERM_PERMUTATION: return term->indices[i];
    default: return i;
    }
}

static void compose_product(Context *context, const Term *term, int64_t *sources) {
    for (int64_t i = 0; i < term->rows; i++) sources[i] = i;
    for (int64_t f = 0; f < term->count; f++) {
        ArenaMark mark = context->arena;
        const int64_t *next = selection_sources(context, term->child[f]);
        for (int64_t i = 0; i < term->rows; i++)
            if (sources[i] != NO_SOURCE) sources[i] = next[sources[i]];
        arena_release(context, mark);
    }
}

static void compose_kronecker(Context *context, const Term *left, const Term *right, int64_t *sources) {
    const int64_t *high = selection_sources(context, left), *low = selection_sources(context, right);
    for (int64_t i = 0; i < left->rows; i++)
        for (int64_t j = 0; j < right->rows; j++)
            *sources++ = high[i] == NO_SOURCE || low[j] == NO_SOURCE ? NO_SOURCE : high[i] * right->columns + low[j];
}

static void compose_direct_sum(Context *context, const Term *term, int64_t *sources) {
    for (int64_t p = 0, column = 0; p < term->count; column += term->child[p++]->columns) {
        const int64_t *part = selection_sources(context, term->child[p]);
        for (int64_t i = 0; i < term->child[p]->rows; i++)
            *sources++ = part[i] == NO_SOURCE ? NO_SOURCE : column + part[i];
    }
}

static int64_t *first_readers(Context *context, const Term *selection) {
    int64_t *rows = selection_targets(context, selection);
    for (int64_t j = 0; j < selection->columns; j++)
        if (rows[j] == NO_SOURCE)
            context_fail(context, WHORL_INVALID, "inverse(P): P does not read its input %lld", (long long)j);
    return rows;
}

int64_t *selection_sources(Context *context, const Term *selection) {
    if (selection->kind == TERM_INVERSE) return first_readers(context, selection->child[0]);
    int64_t *sources = NEW(context, int64_t, selection->rows);
    ArenaMark mark = context->arena;
    switch (selection->kind) {
    case TERM_PRODUCT: compose_product(context, selection, sources); break;
    case TERM_KRONECKER: compose_kronecker(context, selection->child[0], selection->child[1], sources); break;
    case TERM_DIRECT_SUM: compose_direct_sum(context, selection, sources); break;
    default:
        for (int64_t i = 0, source = 0; i < selection->rows; i++)
            sources[i] = source = atom_source(selection, i, source);
    }
    arena_release(context, mark);
    return sources;
}

int64_t *selection_targets(Context *context, const Term *selection) {
    int64_t *targets = NEW(context, int64_t, selection->columns);
    ArenaMark mark = context->arena;
    const int64_t *sources = selection_sources(context, selection);
    for (int64_t j = 0; j < selection->columns; j++) targets[j] = NO_SOURCE;
    for (int64_t i = selection->rows - 1; i >= 0; i--)
        if (sources[i] != NO_SOURCE) targets[sources[i]] = i;
    arena_release(context, mark);
    return targets;
}
