/* Puts the axes in order, and makes one formula of them. */
#include "plan/steps.h"

#include "base/integers.h"

#include <stdlib.h>

static int64_t remoteness(const Step *step) {
    int64_t stride = llabs(step->sides[step->sides[OUT].size > 1 ? OUT : IN].stride);
    return step->sides[IN].size * step->sides[OUT].size == 1 ? INT64_MAX : stride;
}

static void move_step(Steps *s, int from, int to) {
    Step moved = s->steps[from];
    for (int direction = from < to ? 1 : -1; from != to; from += direction) s->steps[from] = s->steps[from + direction];
    s->steps[to] = moved;
}

/* The axes commute, so they take the output's order in memory; only a real DFT must stay inside the complex ones. */
static void order_steps(Steps *s) {
    for (int i = 1; i < s->count; i++) {
        int to = i;
        while (to > 0 && remoteness(&s->steps[to - 1]) < remoteness(&s->steps[i])) to--;
        move_step(s, i, to);
    }
    for (int i = s->count - 1, halved = halved_axis(s); halved != NO_AXIS && i > halved; i--) {
        if (!is_complex_kind(s->steps[i].kind)) continue;
        move_step(s, halved, i);
        return;
    }
}

/* For a copy between arrays whose nearest axes differ, tiles that transpose in registers. NULL for anything else. */
static const Term *as_transpose(Steps *s, int width) {
    enum { VECTORS_IN_A_ROW = 4 }; /* of a tile: whole cache lines, and still few registers */
    int nearest = NO_AXIS, last = s->count - 1;
    for (int i = 0; i < s->count; i++) {
        Axis axis = s->steps[i].sides[IN];
        if (s->steps[i].formula->kind != TERM_IDENTITY) return NULL;
        if (axis.size > 1 && (nearest == NO_AXIS || llabs(axis.stride) <= llabs(s->steps[nearest].sides[IN].stride)))
            nearest = i;
    }
    if (nearest == NO_AXIS || nearest == last) return NULL;
    Terms *t = s->terms;
    move_step(s, nearest, last - 1);
    int64_t size = s->steps[last - 1].formula->rows, tile = min64(size, VECTORS_IN_A_ROW * (int64_t)width);
    const Term *across = lanes(t, s->steps[last].formula->rows, width), *outer = identity(t, 1);
    const Term *tiles = kron(t, identity(t, size / tile), kron(t, kernel(t, identity(t, tile)), across));
    for (int i = 0; i < last - 1; i++) outer = kron(t, outer, s->steps[i].formula);
    return kron(t, outer,
                size % tile ? DIRECT_SUM(t, tiles, kron(t, kernel(t, identity(t, size % tile)), across)) : tiles);
}

static const Term *on_both_parts(Terms *t, const Term *real) {
    return PRODUCT(t, ATOM(t, TERM_PACK, real->rows), kron(t, real, identity(t, 2)),
                   ATOM(t, TERM_UNPACK, real->columns));
}

/* The innermost axis goes first, so that the outer ones work in the output. Towards a real output it goes last. */
static const Term *nested(const Steps *s) {
    int halved = halved_axis(s);
    Terms *t = s->terms;
    const Term *inner = identity(t, 1);
    bool synthesises = halved != NO_AXIS && s->is_real[OUT];
    for (int i = s->count - 1; i >= 0; i--) {
        const Term *formula = s->steps[i].formula;
        for (; formula->kind == TERM_IDENTITY && i > 0 && s->steps[i - 1].formula->kind == TERM_IDENTITY; i--)
            formula = kron(t, s->steps[i - 1].formula, formula);
        bool meets_reals = synthesises ? i > halved : result_is_real(inner, s->is_real[IN]);
        if (is_real_to_real_kind(s->steps[i].kind) && !meets_reals && !is_repetition(formula))
            formula = on_both_parts(t, formula);
        if (synthesises && i <= halved)
            inner = kron_left_first(t, formula, i < halved ? TERM_OVERWRITE : TERM_IN_PLACE, inner);
        else
            inner = kron(t, formula, inner);
    }
    return inner;
}

const Term *steps_compose(Steps *s, const Target *target, long double scale) {
    Terms *t = s->terms;
    order_steps(s);
    const Term *formula = as_transpose(s, vector_elements(target) * (s->is_real[OUT] ? 2 : 1)),
               *padding = identity(t, 1);
    if (!formula) formula = nested(s);
    for (int i = s->count - 1; i >= 0; i--) padding = kron(t, s->steps[i].padding, padding);
    return PRODUCT(t, padding,
                   scale == 1 ? identity(t, formula->rows) : scaling(t, number_decimal(scale, 0), formula->rows),
                   formula);
}
