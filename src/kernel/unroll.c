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

static Element *new_values(Unroller *u, int64_t count) { return unroll_allocate(u, count, sizeof(Element)); }

Parts parts_of(Element x, bool planar, int part) {
    return planar ? (Parts){x.part[part], x.part[!part], false, part ? ~0U : 0} : interleaved_parts(x.part[0]);
}

static void unroll_diagonal(Unroller *u, const Term *term, const Element *x, Element *y) {
    const Complex *entries = unroll_entries(u, term);
    u->builder->on_demand = true; /* each product then waits for the butterfly that needs it */
    for (int64_t i = 0; i < term->rows; i++)
        for (int p = 0; p <= u->planar; p++)
            y[i].part[p] = parts_times(u->builder, parts_of(x[i], u->planar, p), entries[i]);
    u->builder->on_demand = false;
}

/* The terms with a pending i are summed apart, so that a row swaps real and imaginary parts only once. */
static Value row_sum(Unroller *u, const Number *row, int64_t columns, const Element *x, int part) {
    Value sums[2] = {{0}, {0}};
    for (int64_t j = 0; j < columns; j++) {
        Value times_i = u->planar ? value_scaled(x[j].part[!part], part ? 1 : -1) : value_turned(x[j].part[0]);
        Value terms[] = {value_scaled(x[j].part[part], row[j].value.re), value_scaled(times_i, row[j].value.im)};
        for (int k = 0; k < 2; k++) sums[terms[k].turned] = value_sum(u->builder, sums[terms[k].turned], terms[k]);
    }
    return value_sum(u->builder, sums[0], sums[1]);
}

static void unroll_matrix(Unroller *u, const Term *term, const Element *x, Element *y) {
    u->builder->on_demand = term->rows > 2; /* a butterfly's results belong together, but long sums can wait */
    for (int p = 0; p <= u->planar; p++)
        for (int64_t i = 0; i < term->rows; i++)
            y[i].part[p] = row_sum(u, term->numbers + i * term->columns, term->columns, x, p);
    u->builder->on_demand = false;
}

static void unroll_regrouping(const Term *term, const Element *x, Element *y) {
    for (int64_t i = 0; i < term->rows; i++) {
        if (term->kind == TERM_PACK)
            y[i] = (Element){{x[2 * i].part[0], x[2 * i + 1].part[0]}};
        else
            y[i] = (Element){{term->kind == TERM_REAL ? x[i].part[0] : x[i / 2].part[i % 2]}};
    }
}

static void unroll_power(Unroller *u, const Term *term, const Element *x, Element *y) {
    Builder *b = u->builder;
    for (int64_t i = 0; i < term->rows; i++) {
        int re = value_node(b, x[i].part[0]), im = value_node(b, x[i].part[1]);
        y[i] = (Element){{value_of(build_arithmetic(b, OP_FMA, re, re, build_arithmetic(b, OP_MUL, im, im, NONE)))}};
    }
}

static void unroll_product(Unroller *u, const Term *term, const Element *x, Element *y) {
    for (int64_t f = term->count - 1; f >= 0; f--) {
        Element *result = f == 0 ? y : new_values(u, term->child[f]->rows);
        unroll(u, term->child[f], x, result);
        x = result;
    }
}

static void unroll_kronecker(Unroller *u, const Term *term, const Element *x, Element *y) {
    Repeated repeated = as_repeated(term);
    const Term *body = repeated.body;
    if (!body) {
        unroll(u, kron_as_product(u->terms, term), x, y);
        return;
    }
    int64_t count = repeated.copies->rows;
    if (repeated.in_front) {
        for (int64_t i = 0; i < count; i++) unroll(u, body, x + i * body->columns, y + i * body->rows);
        return;
    }
    Element *in = new_values(u, body->columns), *out = new_values(u, body->rows);
    for (int64_t k = 0; k < count; k++) {
        for (int64_t j = 0; j < body->columns; j++) in[j] = x[j * count + k];
        unroll(u, body, in, out);
        for (int64_t i = 0; i < body->rows; i++) y[i * count + k] = out[i];
    }
}

static void unroll_direct_sum(Unroller *u, const Term *term, const Element *x, Element *y) {
    for (int64_t p = 0; p < term->count; p++) {
        unroll(u, term->child[p], x, y);
        x += term->child[p]->columns;
        y += term->child[p]->rows;
    }
}

void unroll(Unroller *u, const Term *term, const Element *x, Element *y) {
    u->work += term->rows;
    if (term_is(term, IS_SELECTION)) {
        const int64_t *sources = unroll_sources(u, term);
        for (int64_t i = 0; i < term->rows; i++) y[i] = sources[i] == NO_SOURCE ? (Element){{{0}}} : x[sources[i]];
        return;
    }
    if (term_is(term, IS_DIAGONAL)) {
        unroll_diagonal(u, term, x, y);
        return;
    }
    switch (term->kind) {
    case TERM_REAL:
    case TERM_PACK:
    case TERM_UNPACK: unroll_regrouping(term, x, y); break;
    case TERM_POWER: unroll_power(u, term, x, y); break;
    case TERM_MATRIX: unroll_matrix(u, term, x, y); break;
    case TERM_PRODUCT: unroll_product(u, term, x, y); break;
    case TERM_KRONECKER: unroll_kronecker(u, term, x, y); break;
    case TERM_DIRECT_SUM: unroll_direct_sum(u, term, x, y); break;
    case TERM_PAR:
    case TERM_KERNEL: unroll(u, term->child[0], x, y); break;
    default: context_fail(u->builder->context, WHORL_INTERNAL, "internal error: a kernel was not broken down");
    }
}
