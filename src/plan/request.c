#include "plan/request.h"

#include "base/clock.h"
#include "base/integers.h"
#include "plan/axis.h"

#include <stdlib.h>

enum { IN, OUT };

typedef struct {
    const Term *formula;
    whorl_kind kind;
    Axis sides[2];
} Step;

typedef struct {
    Terms *terms;
    const Problem *problem;
    Step *steps;
    int count;
    int real_axis; /* the RDFT's or IRDFT's, or NONE */
    bool is_real[2];
} Composer;

static bool is_real_to_real(whorl_kind kind) { return kind >= WHORL_R2HC && kind <= WHORL_IMDCT; }

static int find_real_axis(const Composer *c) {
    int found = NONE;
    for (int i = 0; i < c->count; i++) {
        if (c->steps[i].kind != WHORL_RDFT && c->steps[i].kind != WHORL_IRDFT) continue;
        if (found != NONE) context_fail(c->terms->context, WHORL_INVALID, "only one axis can be of kind RDFT or IRDFT");
        found = i;
    }
    return found;
}

static void decide_fields(Composer *c) {
    const Problem *p = c->problem;
    bool any_complex = false, any_real = false;
    for (int i = 0; i < c->count; i++) {
        any_complex |= c->steps[i].kind <= WHORL_IDFT;
        any_real |= is_real_to_real(c->steps[i].kind);
    }
    const Term *last = c->steps[c->count - 1].formula;
    whorl_kind halving = c->real_axis == NONE ? WHORL_COPY : c->steps[c->real_axis].kind;
    if (p->input == (halving == WHORL_RDFT ? WHORL_COMPLEX : WHORL_REAL) && halving != WHORL_COPY)
        context_fail(c->terms->context, WHORL_INVALID, "an RDFT takes real input and an IRDFT complex input");
    bool naturally_real = p->has_formula          ? term_is(last, TAKES_REAL)
                          : halving == WHORL_COPY ? any_real && !any_complex
                                                  : halving == WHORL_RDFT;
    c->is_real[IN] = p->input == WHORL_NATURAL ? naturally_real : p->input == WHORL_REAL;
    c->is_real[OUT] = p->has_formula          ? result_is_real(last, c->is_real[IN])
                      : halving == WHORL_COPY ? c->is_real[IN] && !any_complex
                                              : halving == WHORL_IRDFT;
    if ((p->in_split && c->is_real[IN]) || (p->out_split && c->is_real[OUT]))
        context_fail(c->terms->context, WHORL_INVALID, "%s is set, but that array is real",
                     p->in_split && c->is_real[IN] ? "in_split" : "out_split");
}

static int64_t given_stride(const Problem *p, int axis, int side) {
    return side == IN ? p->dimensions[axis].in_stride : p->dimensions[axis].out_stride;
}

static bool has_strides(const Problem *p, int first, int end, int side) {
    bool any = p->exact_strides;
    for (int i = first; i < end; i++) any |= given_stride(p, i, side) != 0;
    return any;
}

/* An axis with no stride of its own steps over all that follow it. In place, a real axis leaves room for its spectrum.
 */
static void lay_out(Composer *c, int side) {
    const Problem *p = c->problem;
    Context *context = c->terms->context;
    int64_t unit = c->is_real[side] || (side == IN ? p->in_split : p->out_split) ? 1 : 2, next = unit;
    bool batch_is_given = has_strides(p, 0, p->batch_rank, side),
         rest_is_given = has_strides(p, p->batch_rank, c->count, side);
    for (int i = c->count - 1; i >= 0; i--) {
        const Term *formula = c->steps[i].formula;
        int64_t size = side == IN ? formula->columns : formula->rows, room = size;
        int64_t stride = (i < p->batch_rank ? batch_is_given : rest_is_given)
                             ? checked_product(context, given_stride(p, i, side), unit)
                             : next;
        if (p->in_place && i == c->real_axis && c->is_real[side] && !p->in_split && !p->out_split)
            room = max64(size, 2 * (side == IN ? formula->rows : formula->columns));
        next = max64(next, llabs(checked_product(context, stride, room)));
        c->steps[i].sides[side] = (Axis){size, size > 1 ? stride : 0};
    }
}

static int64_t remoteness(const Step *step) {
    int64_t stride = llabs(step->sides[step->sides[OUT].size > 1 ? OUT : IN].stride);
    return step->sides[IN].size * step->sides[OUT].size == 1 ? INT64_MAX : stride;
}

static void move_step(Composer *c, int from, int to) {
    Step moved = c->steps[from];
    for (int direction = from < to ? 1 : -1; from != to; from += direction) c->steps[from] = c->steps[from + direction];
    c->steps[to] = moved;
}

/* The axes commute, so they take the output's order in memory; only a real DFT must stay inside the complex ones. */
static void order_steps(Composer *c) {
    for (int i = 1; i < c->count; i++) {
        int to = i;
        while (to > 0 && remoteness(&c->steps[to - 1]) < remoteness(&c->steps[i])) to--;
        move_step(c, i, to);
    }
    c->real_axis = find_real_axis(c);
    for (int i = c->count - 1; c->real_axis != NONE && i > c->real_axis; i--) {
        if (c->steps[i].kind > WHORL_IDFT) continue;
        move_step(c, c->real_axis, i);
        c->real_axis = i;
    }
}

/* A copy between arrays whose nearest axes differ goes by square tiles. */
static void tile_transpose(Composer *c, int width) {
    int nearest = NONE, last = c->count - 1;
    for (int i = 0; i < c->count; i++) {
        Axis axis = c->steps[i].sides[IN];
        if (c->steps[i].formula->kind != TERM_IDENTITY) return;
        if (axis.size > 1 && (nearest == NONE || llabs(axis.stride) <= llabs(c->steps[nearest].sides[IN].stride)))
            nearest = i;
    }
    if (nearest == NONE || nearest == last) return;
    Terms *t = c->terms;
    move_step(c, nearest, last - 1);
    int64_t size = c->steps[last - 1].formula->rows, tile = min64(size, 4 * (int64_t)width);
    const Term *across = lanes(t, c->steps[last].formula->rows, width);
    const Term *tiles = kron(t, identity(t, size / tile), kron(t, kernel(t, identity(t, tile)), across));
    c->steps[last].formula =
        size % tile ? DIRECT_SUM(t, tiles, kron(t, kernel(t, identity(t, size % tile)), across)) : tiles;
    c->steps[last - 1].formula = identity(t, 1);
}

static const Term *on_both_parts(Terms *t, const Term *real) {
    return PRODUCT(t, ATOM(t, TERM_PACK, real->rows), kron(t, real, identity(t, 2)),
                   ATOM(t, TERM_UNPACK, real->columns));
}

/* The innermost axis goes first, so that the outer ones work in the output. Towards a real output it goes last. */
static const Term *compose(const Composer *c) {
    Terms *t = c->terms;
    const Term *inner = identity(t, 1);
    bool synthesises = c->real_axis != NONE && c->is_real[OUT];
    for (int i = c->count - 1; i >= 0; i--) {
        const Term *formula = c->steps[i].formula;
        for (; formula->kind == TERM_IDENTITY && i > 0 && c->steps[i - 1].formula->kind == TERM_IDENTITY; i--)
            formula = kron(t, c->steps[i - 1].formula, formula);
        bool meets_reals = synthesises ? i > c->real_axis : result_is_real(inner, c->is_real[IN]);
        if (is_real_to_real(c->steps[i].kind) && !meets_reals && !is_repetition(formula))
            formula = on_both_parts(t, formula);
        if (synthesises && i <= c->real_axis)
            inner = kron_left_first(t, formula, i < c->real_axis ? TERM_OVERWRITE : TERM_IN_PLACE, inner);
        else
            inner = kron(t, formula, inner);
    }
    return inner;
}

static Layout layout_of(const Composer *c, int side) {
    Context *context = c->terms->context;
    Axis *axes = NEW(context, Axis, c->count);
    int64_t split = checked_sum(context, side == IN ? c->problem->in_split : c->problem->out_split, 0), elements = 1;
    for (int i = 0; i < c->count; i++) {
        axes[i] = c->steps[i].sides[side];
        elements = checked_product(context, elements, axes[i].size);
    }
    Layout layout = {axes, c->count, c->is_real[side] ? 0 : split ? split : 1};
    layout_span(context, layout); /* checks the limit */
    return layout;
}

Request problem_request(Terms *t, const Problem *problem) {
    Request request = {.target = problem_target(problem),
                       .effort = (whorl_effort)problem->effort,
                       .timing_offset = problem->timing_offset,
                       .deadline = seconds_now() + problem->time_limit};
    Composer c = {.terms = t,
                  .problem = problem,
                  .steps = NEW(t->context, Step, problem_axes(problem)),
                  .count = problem_axes(problem)};
    long double scale = problem->scale;
    bool is_empty = false;
    for (int i = 0; i < c.count; i++) {
        c.steps[i] = (Step){.formula = axis_formula(t, problem, &request.target, i),
                            .kind = (whorl_kind)problem->dimensions[i].kind};
        scale *= axis_scale(problem, i);
        is_empty |= i < problem->batch_rank && problem->dimensions[i].n == 0;
    }
    if (!problem->has_formula && axis_order(t, problem, &request.target, c.count - 1)->kind != TERM_IDENTITY)
        *(c.steps[c.count - 1].kind == WHORL_DFT ? &request.out_is_spread : &request.in_is_spread) = true;
    c.real_axis = find_real_axis(&c);
    decide_fields(&c);
    if (is_empty) return request;
    lay_out(&c, IN);
    lay_out(&c, OUT);
    order_steps(&c);
    tile_transpose(&c, vector_elements(&request.target) * (c.is_real[OUT] ? 2 : 1));
    request.arrays = (Arrays){layout_of(&c, IN), layout_of(&c, OUT), problem->in_place, false};
    if (layout_overlaps(t->context, request.arrays.out))
        context_fail(t->context, WHORL_INVALID,
                     "the output's strides, distances and split put two of its values at one address, so they overlap");
    request.arrays.input_is_expendable =
        (problem->in_place || problem->destroy_input) && !layout_overlaps(t->context, request.arrays.in);
    const Term *formula = compose(&c);
    request.formula = scale == 1 ? formula : PRODUCT(t, scaling(t, number_decimal(scale, 0), formula->rows), formula);
    return request;
}
