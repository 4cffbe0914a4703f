#include "kernel/weave.h"

#include "base/integers.h"
#include "formula/selection.h"
#include "kernel/network.h"
#include "kernel/unroll.h"

enum { IN_MEMORY = -1, ALWAYS_ZERO = -2 };

/* Where an element is, and the constant that it is still to be multiplied by. */
typedef struct {
    int vector;            /* an index into the weaver's vectors, IN_MEMORY or ALWAYS_ZERO */
    int position;          /* its element in that vector, or its slot */
    const Complex *factor; /* NULL for 1 */
} Spot;

/* The elements of a vector that is to be put together; NULL where unused. */
typedef struct {
    const Spot *spot[MAX_LANES];
} Group;

typedef struct {
    Unroller unroller;
    Ends *ends;
    LIST(Value) vectors;
    int width; /* elements in a vector */
} Weaver;

/* x and y hold one row for each of the instances that may share vectors. */
static void weave(Weaver *w, const Term *term, const Spot *x, Spot *y, int64_t instances);

#define NEW_IN_KERNEL(w, Type, count) ((Type *)unroll_allocate(&(w)->unroller, count, sizeof(Type)))

/* For each group, a vector with those of its elements that are in memory, in their places. */
static Value *gather_groups(Weaver *w, const Group *groups, int count) {
    Slots *slots = NEW_IN_KERNEL(w, Slots, count);
    Value *values = NEW_IN_KERNEL(w, Value, count);
    for (int g = 0; g < count; g++) {
        for (int e = 0; e < w->width; e++) {
            const Spot *spot = groups[g].spot[e];
            slots[g].slot[e] = spot && spot->vector == IN_MEMORY ? spot->position : NONE;
        }
    }
    w->ends->gather(w->ends, slots, values, count);
    return values;
}

static Value source_of(const Weaver *w, const Spot *spot, Value gathered) {
    return spot->vector == IN_MEMORY     ? gathered
           : spot->vector == ALWAYS_ZERO ? (Value){0}
                                         : w->vectors.items[spot->vector];
}

/* An element that stands for the whole group, if all are in their places in one vector. */
static const Spot *already_together(const Weaver *w, const Group *group) {
    const Spot *first = NULL;
    for (int e = 0; e < w->width; e++) {
        const Spot *spot = group->spot[e];
        if (!spot) continue;
        if (!first) first = spot;
        if (spot->vector != first->vector || (spot->vector >= 0 && spot->position != e)) return NULL;
    }
    return first;
}

static Value with_factors(Weaver *w, const Group *group, Value value) {
    Complex factors[MAX_LANES] = {{0, 0}};
    const Spot *any = NULL;
    for (int e = 0; e < w->width && !any; e++) any = group->spot[e];
    bool all_one = true;
    for (int e = 0; e < w->width; e++) {
        const Spot *spot = group->spot[e] ? group->spot[e] : any;
        factors[e] = spot && spot->factor ? *spot->factor : (Complex){1, 0};
        all_one &= !spot || !spot->factor;
    }
    return all_one ? value : value_times_each(w->unroller.builder, value, factors);
}

static Value *assemble(Weaver *w, const Group *groups, int count) {
    Builder *b = w->unroller.builder;
    b->on_demand = true;
    Value *values = gather_groups(w, groups, count);
    Wanted *wanted = NEW_IN_KERNEL(w, Wanted, count);
    for (int g = 0; g < count; g++) {
        wanted[g] = wanted_nothing();
        const Spot *whole = already_together(w, &groups[g]);
        if (whole) values[g] = source_of(w, whole, values[g]);
        for (int e = 0; !whole && e < w->width; e++) {
            const Spot *spot = groups[g].spot[e];
            if (spot)
                want_element(&wanted[g], e, value_node(b, source_of(w, spot, values[g])),
                             spot->vector >= 0 ? spot->position : e);
        }
    }
    const int *shuffled = build_network(b, wanted, count);
    for (int g = 0; g < count; g++)
        values[g] = with_factors(w, &groups[g], shuffled[g] == NONE ? values[g] : value_of(shuffled[g]));
    return values;
}

/* The term has no lanes of its own: it runs once for each vector's worth of instances. */
static void weave_stage(Weaver *w, const Term *term, const Spot *x, Spot *y, int64_t instances) {
    int64_t rounds = ceiling_division(instances, w->width), columns = term->columns;
    Group *groups = NEW_IN_KERNEL(w, Group, rounds * columns);
    for (int64_t k = 0; k < instances; k++)
        for (int64_t j = 0; j < columns; j++)
            groups[k / w->width * columns + j].spot[k % w->width] = &x[k * columns + j];
    const Value *in = assemble(w, groups, (int)(rounds * columns));
    Value *out = NEW_IN_KERNEL(w, Value, rounds * term->rows);
    w->unroller.builder->on_demand = false;
    for (int64_t r = 0; r < rounds; r++) unroll(&w->unroller, term, in + r * columns, out + r * term->rows);

    int first = w->vectors.count;
    for (int64_t i = 0; i < rounds * term->rows; i++) PUSH(w->unroller.builder->context, w->vectors, out[i]);
    for (int64_t k = 0; k < instances; k++)
        for (int64_t i = 0; i < term->rows; i++)
            y[k * term->rows + i] = (Spot){first + (int)(k / w->width * term->rows + i), (int)(k % w->width), NULL};
}

static void weave_move(Weaver *w, const Term *term, const Spot *x, Spot *y, int64_t instances) {
    const int64_t *sources = term_is(term, IS_SELECTION) ? unroll_sources(&w->unroller, term) : NULL;
    const Complex *entries = sources ? NULL : unroll_entries(&w->unroller, term);
    for (int64_t k = 0; k < instances; k++, x += term->columns) {
        for (int64_t i = 0; i < term->rows; i++, y++) {
            *y = !sources ? x[i] : sources[i] == NO_SOURCE ? (Spot){.vector = ALWAYS_ZERO} : x[sources[i]];
            if (sources) continue;
            Complex *both = y->factor ? NEW_IN_KERNEL(w, Complex, 1) : NULL;
            if (both) *both = complex_product(*y->factor, entries[i]);
            y->factor = both ? both : &entries[i];
        }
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
    Spot *in = NEW_IN_KERNEL(w, Spot, all * body->columns), *out = NEW_IN_KERNEL(w, Spot, all * body->rows);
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

static void weave_kronecker(Weaver *w, const Term *term, const Spot *x, Spot *y, int64_t instances) {
    bool in_front = is_repetition(term->child[0]);
    const Term *repetition = term->child[!in_front], *body = term->child[in_front];
    if (!is_repetition(repetition)) {
        weave(w, kron_as_product(w->unroller.terms, term), x, y, instances);
        return;
    }
    int64_t count = repetition->rows, together = repetition->kind == TERM_LANES ? count : 1;
    Placement from = {term->columns, 0, in_front ? body->columns : 1, in_front ? 1 : count};
    Placement to = {term->rows, 0, in_front ? body->rows : 1, from.element_stride};
    for (int64_t c = 0; c < count; c += together, from.first += from.copy_stride, to.first += to.copy_stride)
        weave_copies(w, body, together, x, from, y, to, instances);
}

static void weave_direct_sum(Weaver *w, const Term *term, const Spot *x, Spot *y, int64_t instances) {
    Placement from = {term->columns, 0, 0, 1}, to = {term->rows, 0, 0, 1};
    for (int64_t p = 0; p < term->count; p++) {
        weave_copies(w, term->child[p], 1, x, from, y, to, instances);
        from.first += term->child[p]->columns;
        to.first += term->child[p]->rows;
    }
}

static void weave_product(Weaver *w, const Term *term, const Spot *x, Spot *y, int64_t instances) {
    for (int64_t f = term->count - 1; f >= 0; f--) {
        Spot *result = f == 0 ? y : NEW_IN_KERNEL(w, Spot, instances * term->child[f]->rows);
        weave(w, term->child[f], x, result, instances);
        x = result;
    }
}

static void weave(Weaver *w, const Term *term, const Spot *x, Spot *y, int64_t instances) {
    if (term_is(term, IS_SELECTION) || term_is(term, IS_DIAGONAL))
        weave_move(w, term, x, y, instances);
    else if (term->kind == TERM_KERNEL)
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

/* Results stay in the vectors that they are in. Those in none, or in a taken place, fill new ones in slot order. */
static void scatter_results(Weaver *w, const Spot *y, int64_t rows, int instances) {
    int64_t most = w->vectors.count + ceiling_division(rows * instances, w->width);
    Group *groups = NEW_IN_KERNEL(w, Group, most);
    Slots *slots = NEW_IN_KERNEL(w, Slots, most);
    int *group_number = NEW_IN_KERNEL(w, int, w->vectors.count); /* from 1 */
    int count = 0, spare = NONE, spare_used = w->width;
    for (int slot = 0; slot < rows * instances; slot++) {
        const Spot *spot = &y[slot % instances * rows + slot / instances];
        if (spot->vector >= 0 && !group_number[spot->vector]) group_number[spot->vector] = ++count;
        int g = spot->vector >= 0 ? group_number[spot->vector] - 1 : NONE, e = spot->position;
        if (g == NONE || groups[g].spot[e]) {
            if (spare_used == w->width) {
                spare = count++;
                spare_used = 0;
            }
            g = spare;
            e = spare_used++;
        }
        groups[g].spot[e] = spot;
        slots[g].slot[e] = slot;
    }
    for (int g = 0; g < count; g++)
        for (int e = 0; e < w->width; e++)
            if (!groups[g].spot[e]) slots[g].slot[e] = NONE;
    w->ends->scatter(w->ends, slots, assemble(w, groups, count), count);
}

void weave_kernel(Builder *b, Terms *t, const Term *body, int instances, Ends *ends) {
    if (body->widest > MAX_KERNEL_LENGTH)
        context_fail(b->context, WHORL_TOO_LARGE, "a kernel works on %lld elements; the limit is %d",
                     (long long)body->widest, MAX_KERNEL_LENGTH);
    Weaver w = {.unroller = {.builder = b, .terms = t}, .ends = ends, .width = elements_per_vector(b)};
    Spot *x = NEW_IN_KERNEL(&w, Spot, instances * body->columns), *y = NEW_IN_KERNEL(&w, Spot, instances * body->rows);
    for (int k = 0; k < instances; k++)
        for (int j = 0; j < body->columns; j++) x[k * body->columns + j] = (Spot){IN_MEMORY, j * instances + k, NULL};
    weave(&w, body, x, y, instances);
    scatter_results(&w, y, body->rows, instances);
}
