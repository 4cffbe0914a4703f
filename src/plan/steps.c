#include "plan/steps.h"

#include "base/integers.h"
#include "plan/axis.h"

#include <stdlib.h>

int halved_axis(const Steps *s) {
    int found = NO_AXIS;
    for (int i = 0; i < s->count; i++) {
        if (!is_halving_kind(s->steps[i].kind)) continue;
        if (found != NO_AXIS)
            context_fail(s->terms->context, WHORL_INVALID, "only one axis can be of kind RDFT or IRDFT");
        found = i;
    }
    return found;
}

static void decide_fields(Steps *s, const Problem *p) {
    int halved = halved_axis(s);
    bool any_complex = false, any_real = false;
    for (int i = 0; i < s->count; i++) {
        any_complex |= is_complex_kind(s->steps[i].kind);
        any_real |= is_real_to_real_kind(s->steps[i].kind);
    }
    const Term *last = s->steps[s->count - 1].formula;
    whorl_kind halving = halved == NO_AXIS ? WHORL_COPY : s->steps[halved].kind;
    if (p->input == (halving == WHORL_RDFT ? WHORL_COMPLEX : WHORL_REAL) && halving != WHORL_COPY)
        context_fail(s->terms->context, WHORL_INVALID, "an RDFT takes real input and an IRDFT complex input");
    bool naturally_real = p->has_formula          ? term_is(last, TAKES_REAL)
                          : halving == WHORL_COPY ? any_real && !any_complex
                                                  : halving == WHORL_RDFT;
    s->is_real[IN] = p->input == WHORL_NATURAL ? naturally_real : p->input == WHORL_REAL;
    s->is_real[OUT] = p->has_formula          ? result_is_real(last, s->is_real[IN])
                      : halving == WHORL_COPY ? s->is_real[IN] && !any_complex
                                              : halving == WHORL_IRDFT;
    if ((p->in_split && s->is_real[IN]) || (p->out_split && s->is_real[OUT]))
        context_fail(s->terms->context, WHORL_INVALID, "%s is set, but that array is real",
                     p->in_split && s->is_real[IN] ? "in_split" : "out_split");
}

static int64_t given_stride(const Problem *p, int axis, int side) {
    return side == IN ? p->dimensions[axis].in_stride : p->dimensions[axis].out_stride;
}

static bool has_strides(const Problem *p, int first, int end, int side) {
    bool any = p->exact_strides;
    for (int i = first; i < end; i++) any |= given_stride(p, i, side) != 0;
    return any;
}

static int64_t stored_length(const Steps *s, const Problem *p, int axis, int side) {
    if (side == OUT) return s->steps[axis].padding->rows;
    return p->dimensions[axis].in_n ? p->dimensions[axis].in_n : s->steps[axis].formula->columns;
}

/* An axis with no stride of its own steps over all that follow it.
 * In place, a real axis leaves room for its interleaved spectrum. */
static void lay_out(Steps *s, const Problem *p, int side) {
    Context *context = s->terms->context;
    int64_t unit = s->is_real[side] || (side == IN ? p->in_split : p->out_split) ? 1 : 2, next = unit;
    bool batch_is_given = has_strides(p, 0, p->batch_rank, side),
         rest_is_given = has_strides(p, p->batch_rank, s->count, side);
    for (int i = s->count - 1; i >= 0; i--) {
        Step *step = &s->steps[i];
        int64_t room = stored_length(s, p, i, side), used = side == IN ? step->formula->columns : room;
        int64_t stride = (i < p->batch_rank ? batch_is_given : rest_is_given)
                             ? checked_product(context, given_stride(p, i, side), unit)
                             : next;
        if (p->in_place && is_halving_kind(step->kind) && s->is_real[side] && !p->in_split && !p->out_split)
            room = max64(room, checked_product(context, 2, stored_length(s, p, i, !side)));
        next = max64(next, llabs(checked_product(context, stride, room)));
        step->sides[side] = (Axis){used, used > 1 ? stride : 0};
    }
}

Steps steps_of(Terms *t, const Problem *problem, const Target *target) {
    Steps s = {.terms = t, .steps = NEW(t->context, Step, problem_axes(problem)), .count = problem_axes(problem)};
    for (int i = 0; i < s.count; i++) {
        const Term *formula = axis_formula(t, problem, target, i);
        const Dimension *d = &problem->dimensions[i];
        s.steps[i] = (Step){.formula = formula,
                            .padding = window(t, max64(d->out_n, formula->rows), formula->rows, 0),
                            .kind = (whorl_kind)d->kind};
    }
    decide_fields(&s, problem);
    lay_out(&s, problem, IN);
    lay_out(&s, problem, OUT);
    return s;
}
