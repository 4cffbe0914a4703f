#include "kernel/unroll.h"

#include "formula/diagonal.h"
#include "formula/selection.h"

enum { MAX_UNROLLED_VALUES = 1 << 22 };

void *unroll_allocate(Unroller *u, int64_t count, size_t size) {
    u->work += count;
    if (u->work > MAX_UNROLLED_VALUES)
        context_fail(u->builder->context, WHORL_TOO_LARGE, "a kernel has more than %d intermediate values",
                     MAX_UNROLLED_VALUES);
    return arena_allocate(u->builder->context, count, size);
}

const int64_t *unroll_sources(Unroller *u, const Term *selection) {
    Context *context = u->builder->context;
    void **place = map_place(context, &u->contents, (uint64_t)selection->id);
    if (!*place) *place = selection_sources(context, selection);
    return *place;
}

const Complex *unroll_entries(Unroller *u, const Term *diagonal) {
    Context *context = u->builder->context;
    void **place = map_place(context, &u->contents, (uint64_t)diagonal->id);
    if (*place) return *place;
    Complex *entries = NEW(context, Complex, diagonal->rows);
    Diagonal source = diagonal_open(context, diagonal, NULL);
    for (int64_t i = 0; i < diagonal->rows; i++) entries[i] = diagonal_at(&source, i);
    return *place = entries;
}

static Value *new_values(Unroller *u, int64_t count) { return unroll_allocate(u, count, sizeof(Value)); }

static void unroll_diagonal(Unroller *u, const Term *term, const Value *x, Value *y) {
    const Complex *entries = unroll_entries(u, term);
    u->builder->on_demand = true; /* each product then waits for the butterfly that needs it */
    for (int64_t i = 0; i < term->rows; i++) y[i] = value_times(u->builder, x[i], entries[i]);
    u->builder->on_demand = false;
}

/* The terms with a pending i are summed apart, so that a row swaps real and imaginary parts only once. */
static void unroll_matrix(Unroller *u, const Term *term, const Value *x, Value *y) {
    u->builder->on_demand = term->rows > 2; /* a butterfly's results belong together, but long sums can wait */
    for (int64_t i = 0; i < term->rows; i++) {
        Value sums[2] = {{0}, {0}};
        for (int64_t j = 0; j < term->columns; j++) {
            Complex entry = term->numbers[i * term->columns + j].value;
            Value parts[] = {value_scaled(x[j], entry.re), value_scaled(value_turned(x[j]), entry.im)};
            for (int p = 0; p < 2; p++) sums[parts[p].turned] = value_sum(u->builder, sums[parts[p].turned], parts[p]);
        }
        y[i] = value_sum(u->builder, sums[0], sums[1]);
    }
    u->builder->on_demand = false;
}

static void unroll_product(Unroller *u, const Term *term, const Value *x, Value *y) {
    for (int64_t f = term->count - 1; f >= 0; f--) {
        Value *result = f == 0 ? y : new_values(u, term->child[f]->rows);
        unroll(u, term->child[f], x, result);
        x = result;
    }
}

static void unroll_kronecker(Unroller *u, const Term *term, const Value *x, Value *y) {
    const Term *left = term->child[0], *right = term->child[1];
    if (is_repetition(left)) {
        for (int64_t i = 0; i < left->rows; i++) unroll(u, right, x + i * right->columns, y + i * right->rows);
    } else if (is_repetition(right)) {
        Value *in = new_values(u, left->columns), *out = new_values(u, left->rows);
        for (int64_t k = 0; k < right->rows; k++) {
            for (int64_t j = 0; j < left->columns; j++) in[j] = x[j * right->rows + k];
            unroll(u, left, in, out);
            for (int64_t i = 0; i < left->rows; i++) y[i * right->rows + k] = out[i];
        }
    } else {
        unroll(u, kron_as_product(u->terms, term), x, y);
    }
}

static void unroll_direct_sum(Unroller *u, const Term *term, const Value *x, Value *y) {
    for (int64_t p = 0; p < term->count; p++) {
        unroll(u, term->child[p], x, y);
        x += term->child[p]->columns;
        y += term->child[p]->rows;
    }
}

void unroll(Unroller *u, const Term *term, const Value *x, Value *y) {
    u->work += term->rows;
    if (term_is(term, IS_SELECTION)) {
        const int64_t *sources = unroll_sources(u, term);
        for (int64_t i = 0; i < term->rows; i++) y[i] = sources[i] == NO_SOURCE ? (Value){0} : x[sources[i]];
        return;
    }
    if (term_is(term, IS_DIAGONAL)) {
        unroll_diagonal(u, term, x, y);
        return;
    }
    switch (term->kind) {
    case TERM_MATRIX: unroll_matrix(u, term, x, y); break;
    case TERM_PRODUCT: unroll_product(u, term, x, y); break;
    case TERM_KRONECKER: unroll_kronecker(u, term, x, y); break;
    case TERM_DIRECT_SUM: unroll_direct_sum(u, term, x, y); break;
    case TERM_KERNEL: unroll(u, term->child[0], x, y); break;
    default: context_fail(u->builder->context, WHORL_INTERNAL, "internal error: a kernel was not broken down");
    }
}
