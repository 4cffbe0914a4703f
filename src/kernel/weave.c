#include "kernel/weave.h"

#include "base/integers.h"
#include "formula/selection.h"

typedef struct {
    Loom loom;
    bool planar;
} Weaver;

static const Strand nothing = {ALWAYS_ZERO, 0, 1};

/* x and y hold one row for each of the instances that may share vectors. */
static void weave(Weaver *w, const Term *term, Spot *x, Spot *y, int64_t instances);

static Spot *new_spots(Weaver *w, int64_t count) { return NEW_IN_KERNEL(&w->loom, Spot, count); }

/* The term has no lanes of its own: it runs once for each vector's worth of instances. */
static void weave_stage(Weaver *w, const Term *term, const Spot *x, Spot *y, int64_t instances) {
    Unroller *u = &w->loom.unroller;
    bool planar = u->planar = w->planar || !term_is(term, IS_LINEAR);
    int width = group_size(&w->loom, planar);
    int64_t rounds = ceiling_division(instances, width), columns = term->columns;
    Group *groups = NEW_IN_KERNEL(&w->loom, Group, rounds * columns);
    for (int64_t k = 0; k < instances; k++)
        for (int64_t j = 0; j < columns; j++) groups[k / width * columns + j].spot[k % width] = &x[k * columns + j];
    const Element *in = loom_assemble(&w->loom, groups, (int)(rounds * columns), planar);
    Element *out = NEW_IN_KERNEL(&w->loom, Element, term->rows);
    for (int64_t r = 0; r < rounds; r++) {
        u->builder->on_demand = false;
        unroll(u, term, in + r * columns, out);
        for (int64_t i = 0; i < term->rows; i++) {
            int added = loom_add(&w->loom, out[i], planar);
            for (int e = 0; e < width && r * width + e < instances; e++)
                y[(r * width + e) * term->rows + i] = loom_spot(added, e, planar);
        }
    }
}

static void weave_selection(Weaver *w, const Term *term, const Spot *x, Spot *y, int64_t instances) {
    const int64_t *sources = unroll_sources(&w->loom.unroller, term);
    for (int64_t k = 0; k < instances; k++, x += term->columns)
        for (int64_t i = 0; i < term->rows; i++)
            *y++ = sources[i] == NO_SOURCE ? (Spot){{nothing, nothing}, NULL} : x[sources[i]];
}

static void weave_diagonal(Weaver *w, const Term *term, const Spot *x, Spot *y, int64_t instances) {
    const Complex *entries = unroll_entries(&w->loom.unroller, term);
    for (int64_t i = 0; i < instances * term->rows; i++) {
        const Complex *entry = &entries[i % term->rows];
        y[i] = x[i];
        if (term_is(term, KEEPS_REAL)) {
            for (int p = 0; p < 2; p++) y[i].part[p].scale = (double)(y[i].part[p].scale * entry->re);
            continue;
        }
        Complex *both = x[i].factor ? NEW_IN_KERNEL(&w->loom, Complex, 1) : NULL;
        if (both) *both = complex_product(*x[i].factor, *entry);
        y[i].factor = both ? both : entry;
    }
}

static void weave_regrouping(Weaver *w, const Term *term, Spot *x, Spot *y, int64_t instances) {
    loom_settle(&w->loom, x, instances * term->columns);
    for (int64_t i = 0; i < instances * term->rows; i++) {
        if (term->kind == TERM_PACK)
            y[i] = (Spot){{x[2 * i].part[0], x[2 * i + 1].part[0]}, NULL};
        else
            y[i] = (Spot){{term->kind == TERM_REAL ? x[i].part[0] : x[i / 2].part[i % 2], nothing}, NULL};
    }
}

/* Element e of copy c is at first + c·copy_stride + e·element_stride in its instance's row of the given length. */
typedef struct {
    int64_t length, first, copy_stride, element_stride;
} Placement;

/* Copies of body within each instance, all of which may share vectors. */
static void weave_copies(Weaver *w, const Term *body, int64_t copies, const Spot *x, Placement from, Spot *y,
                         Placement to, int64_t instances) {
    int64_t all = instances * copies;
    Spot *in = new_spots(w, all * body->columns), *out = new_spots(w, all * body->rows);
    for (int64_t k = 0; k < all; k++) {
        const Spot *row = x + k / copies * from.length + from.first + k % copies * from.copy_stride;
        for (int64_t j = 0; j < body->columns; j++) in[k * body->columns + j] = row[j * from.element_stride];
    }
    weave(w, body, in, out, all);
    for (int64_t k = 0; k < all; k++) {
        Spot *row = y + k / copies * to.length + to.first + k % copies * to.copy_stride;
        for (int64_t i = 0; i < body->rows; i++) row[i * to.element_stride] = out[k * body->rows + i];
    }
}

static void weave_kronecker(Weaver *w, const Term *term, Spot *x, Spot *y, int64_t instances) {
    Repeated r = as_repeated(term);
    if (!r.body) {
        weave(w, kron_as_product(w->loom.unroller.terms, term), x, y, instances);
        return;
    }
    int64_t count = r.copies->rows, together = r.copies->kind == TERM_LANES || term_is(term, IS_MOVE) ? count : 1;
    Placement from = {term->columns, 0, r.in_front ? r.body->columns : 1, r.in_front ? 1 : count};
    Placement to = {term->rows, 0, r.in_front ? r.body->rows : 1, from.element_stride};
    for (int64_t c = 0; c < count; c += together, from.first += from.copy_stride, to.first += to.copy_stride)
        weave_copies(w, r.body, together, x, from, y, to, instances);
}

static void weave_direct_sum(Weaver *w, const Term *term, const Spot *x, Spot *y, int64_t instances) {
    Placement from = {term->columns, 0, 0, 1}, to = {term->rows, 0, 0, 1};
    for (int64_t p = 0; p < term->count; p++) {
        weave_copies(w, term->child[p], 1, x, from, y, to, instances);
        from.first += term->child[p]->columns;
        to.first += term->child[p]->rows;
    }
}

static void weave_product(Weaver *w, const Term *term, Spot *x, Spot *y, int64_t instances) {
    for (int64_t f = term->count - 1; f >= 0; f--) {
        Spot *result = f == 0 ? y : new_spots(w, instances * term->child[f]->rows);
        weave(w, term->child[f], x, result, instances);
        x = result;
    }
}

static void weave(Weaver *w, const Term *term, Spot *x, Spot *y, int64_t instances) {
    if (term_is(term, IS_SELECTION))
        weave_selection(w, term, x, y, instances);
    else if (term_is(term, IS_DIAGONAL))
        weave_diagonal(w, term, x, y, instances);
    else if (regroups_parts(term))
        weave_regrouping(w, term, x, y, instances);
    else if (term->kind == TERM_KERNEL || term->kind == TERM_PAR)
        weave(w, term->child[0], x, y, instances);
    /* A part that only passes its elements on must not have them taken out of their vectors. */
    else if (term->kind == TERM_DIRECT_SUM && (term->lanes || instances == 1))
        weave_direct_sum(w, term, x, y, instances);
    else if (!term->lanes && !term_is(term, IS_MOVE))
        weave_stage(w, term, x, y, instances);
    else if (term->kind == TERM_PRODUCT)
        weave_product(w, term, x, y, instances);
    else
        weave_kronecker(w, term, x, y, instances);
}

/* A move across lanes has no stage to arrange its numbers, so it is given one. */
static void weave_body(Weaver *w, const Term *body, Spot *x, Spot *y, int64_t instances) {
    if (!body->lanes && term_is(body, IS_MOVE))
        weave_stage(w, body, x, y, instances);
    else
        weave(w, body, x, y, instances);
}

void weave_kernel(Builder *b, Terms *t, const Term *body, const Term *then, int instances, bool planar, Ends *ends) {
    Weaver w = {{.unroller = {.builder = b, .terms = t}, .ends = ends}, planar};
    Spot *x = new_spots(&w, instances * body->columns), *y = new_spots(&w, instances * body->rows);
    for (int k = 0; k < instances; k++)
        for (int j = 0; j < body->columns; j++)
            for (int p = 0; p < 2; p++)
                x[k * body->columns + j].part[p] = (Strand){IN_MEMORY, 2 * (j * instances + k) + p, 1};
    weave_body(&w, body, x, y, instances);
    if (then) {
        loom_scale_between(&w.loom, x = y, body->rows, instances);
        weave_body(&w, then, x, y = new_spots(&w, instances * then->rows), instances);
    }
    loom_finish(&w.loom, y, (then ? then : body)->rows, instances);
}
