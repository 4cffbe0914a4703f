/* Puts the axes in order, and makes one formula of them. */
#include "plan/steps.h"

#include "base/integers.h"
#include "rules/setting.h"

#include <stdlib.h>

static int64_t remoteness(const Step *step, int side) {
    int64_t stride = llabs(step->sides[step->sides[side].size > 1 ? side : !side].stride);
    return step->sides[IN].size * step->sides[OUT].size == 1 ? INT64_MAX : stride;
}

static void move_step(Steps *s, int from, int to) {
    Step moved = s->steps[from];
    for (int direction = from < to ? 1 : -1; from != to; from += direction) s->steps[from] = s->steps[from + direction];
    s->steps[to] = moved;
}

static int complex_axes_from(const Steps *s, int first) {
    int count = 0;
    for (int i = first; i < s->count; i++) count += is_complex_kind(s->steps[i].kind);
    return count;
}

/* The one with the least stride in that array, or NO_AXIS. */
static int nearest_axis(const Steps *s, int side) {
    int nearest = NO_AXIS;
    for (int i = 0; i < s->count; i++) {
        Axis axis = s->steps[i].sides[side];
        if (axis.size > 1 && (nearest == NO_AXIS || llabs(axis.stride) <= llabs(s->steps[nearest].sides[side].stride)))
            nearest = i;
    }
    return nearest;
}

/* The axes take their order in the array where most passes work: the output, or a real output's spectrum. Only the
 * last axis's pass meets the other array, and its lanes go along the axis before it, which should be near there. */
static void order_steps(Steps *s) {
    int side = s->is_real[OUT] && complex_axes_from(s, 0) > 1 ? IN : OUT;
    for (int i = 1; i < s->count; i++) {
        int to = i;
        while (to > 0 && remoteness(&s->steps[to - 1], side) < remoteness(&s->steps[i], side)) to--;
        move_step(s, i, to);
    }
    int nearest = nearest_axis(s, !side), halved = halved_axis(s), last = s->count - 1;
    if (nearest != NO_AXIS && nearest < last && (halved == NO_AXIS || halved == last)) move_step(s, nearest, last - 1);
}

/* A tile that transposes in registers, and then whatever its rows still need. */
static const Term *tile_of(Terms *t, int64_t rows, const Term *row, int width) {
    const Term *copy = kron(t, kernel(t, term_is(row, TAKES_REAL) ? ATOM(t, TERM_REAL, rows) : identity(t, rows)),
                            lanes(t, row->columns, width));
    if (row->kind == TERM_IDENTITY) return copy;
    return PRODUCT(t, kron(t, identity(t, rows), row),
                   ATOM(t, TERM_BUFFER, copy->rows, row->columns, round_up(row->columns, width) + width), copy);
}

/* Between arrays whose nearest axes differ: tiles, for a copy, or for rows that are too many for the cache to keep the
 * lines that they share. NULL for anything else. */
static const Term *as_transpose(Steps *s, const Target *target) {
    enum { VECTORS_IN_A_ROW = 4 }; /* of a tile: whole cache lines, and still few registers */
    int nearest = nearest_axis(s, IN), last = s->count - 1,
        width = vector_elements(target) *
                (s->is_real[IN] && (s->is_real[OUT] || s->steps[last].formula->kind != TERM_IDENTITY) ? 2 : 1);
    const Term *row = s->steps[last].formula;
    double bytes = (double)data_bytes(row, target);
    for (int i = 0; i < last; i++) {
        if (s->steps[i].formula->kind != TERM_IDENTITY) return NULL;
        bytes *= (double)s->steps[i].formula->rows;
    }
    if (nearest == NO_AXIS || nearest == last) return NULL;
    int64_t size = s->steps[nearest].formula->rows, tile = min64(size, VECTORS_IN_A_ROW * (int64_t)width);
    if (row->kind != TERM_IDENTITY) {
        int64_t fast = fast_memory_bytes(&target->machine);
        if (bytes <= (double)fast || size < width || term_is(row, TAKES_REAL) != s->is_real[IN]) return NULL;
        while (tile >= 2 * (int64_t)width && 2 * tile * data_bytes(row, target) > fast) tile /= 2;
    }
    Terms *t = s->terms;
    move_step(s, nearest, last - 1);
    const Term *tiles = kron(t, identity(t, size / tile), tile_of(t, tile, row, width)), *outer = identity(t, 1);
    for (int i = 0; i < last - 1; i++) outer = kron(t, outer, s->steps[i].formula);
    return kron(t, outer, size % tile ? DIRECT_SUM(t, tiles, tile_of(t, size % tile, row, width)) : tiles);
}

/* The innermost axis goes first, so that the outer ones work in the output. Towards a real output it goes last.
 * But a real DFT is always nearer to the real array than any complex one. */
static const Term *nested(const Steps *s) {
    int halved = halved_axis(s);
    Terms *t = s->terms;
    const Term *inner = identity(t, 1);
    bool synthesises = halved != NO_AXIS && s->is_real[OUT],
         encloses_spectra = halved != NO_AXIS && complex_axes_from(s, halved) > 0;
    for (int i = s->count - 1; i >= 0; i--) {
        const Term *formula = s->steps[i].formula;
        for (; formula->kind == TERM_IDENTITY && i > 0 && s->steps[i - 1].formula->kind == TERM_IDENTITY; i--)
            formula = kron(t, s->steps[i - 1].formula, formula);
        bool meets_reals = !encloses_spectra && (synthesises ? i > halved : result_is_real(inner, s->is_real[IN]));
        if (is_real_to_real_kind(s->steps[i].kind) && !meets_reals && !is_repetition(formula))
            formula = on_both_parts(t, formula);
        if (i == halved && encloses_spectra && synthesises)
            inner = PRODUCT(t, kron(t, formula, identity(t, inner->rows)),
                            boundary(t, TERM_OVERWRITE, formula->columns * inner->rows),
                            kron(t, identity(t, formula->columns), inner));
        else if (synthesises ? i <= halved : i == halved && encloses_spectra)
            inner = kron_left_first(t, formula, i < halved ? TERM_OVERWRITE : TERM_IN_PLACE, inner);
        else
            inner = kron(t, formula, inner);
    }
    return inner;
}

const Term *steps_compose(Steps *s, const Target *target, long double scale) {
    Terms *t = s->terms;
    order_steps(s);
    const Term *formula = as_transpose(s, target), *padding = identity(t, 1);
    if (!formula) formula = nested(s);
    for (int i = s->count - 1; i >= 0; i--) padding = kron(t, s->steps[i].padding, padding);
    return PRODUCT(t, padding,
                   scale == 1 ? identity(t, formula->rows) : scaling(t, number_decimal(scale, 0), formula->rows),
                   formula);
}
