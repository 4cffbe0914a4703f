#include "plan/request.h"

#include "base/clock.h"
#include "base/integers.h"
#include "formula/atoms.h"
#include "plan/axis.h"
#include "plan/steps.h"

static Layout layout_of(const Steps *s, int side, int64_t split) {
    Context *context = s->terms->context;
    Axis *axes = NEW(context, Axis, s->count);
    int64_t elements = 1;
    for (int i = 0; i < s->count; i++) {
        axes[i] = s->steps[i].sides[side];
        elements = checked_product(context, elements, axes[i].size);
    }
    Layout layout = {axes, s->count, s->is_real[side] ? 0 : split ? checked_sum(context, split, 0) : 1};
    layout_span(context, layout); /* checks the limit */
    return layout;
}

void check_outputs_apart(Context *context, Layout out) {
    Overlap overlap = layout_overlap(context, out);
    if (overlap == OVERLAP_NONE) return;
    Text axes = text_create(context);
    for (int i = 0; i < out.count; i++)
        if (out.axes[i].size > 1)
            text_print(&axes, "%s%lld at %lld", axes.length ? ", " : "", (long long)out.axes[i].size,
                       (long long)out.axes[i].stride);
    if (out.imaginary) text_print(&axes, ", 2 parts at %lld", (long long)out.imaginary);
    if (overlap == OVERLAP_CERTAIN)
        context_fail(context, WHORL_INVALID, "outputs overlap each other; their axes, with strides in reals, are %s",
                     axes.bytes);
    context_fail(context, WHORL_TOO_LARGE,
                 "output axes interleave over more than 2^22 reals, too many to rule out an overlap: %s", axes.bytes);
}

void refuse_what_has_no_codelets(Context *context, const Problem *problem, const Catalogue *catalogue) {
    if (!catalogue->has_type[problem->type])
        context_fail(context, WHORL_INVALID, "this library was generated without %s",
                     problem->type == WHORL_F32 ? "f32" : "f64");
    unsigned kinds = catalogue->kinds | 1U << WHORL_COPY;
    for (int i = 0; i < problem_axes(problem) && !problem->has_formula; i++)
        if (catalogue->kinds >> problem->dimensions[i].kind & 1)
            kinds |= 1U << kind_of_leading_axes((TermKind)problem->dimensions[i].kind);
    for (int i = 0; i < problem_axes(problem) && !problem->has_formula; i++)
        if (!(kinds >> problem->dimensions[i].kind & 1))
            context_fail(context, WHORL_INVALID, "this library was generated without %s",
                         spelling_of((TermKind)problem->dimensions[i].kind)->name);
}

Request problem_request(Terms *t, const Problem *problem) {
    return problem_request_on(t, problem, problem_target(problem));
}

Request problem_request_on(Terms *t, const Problem *problem, Target target) {
    Request request = {.target = target,
                       .effort = (whorl_effort)problem->effort,
                       .threads = problem->threads,
                       .exact_threads = problem->exact_threads,
                       .memory_limit = problem->memory_limit,
                       .deadline = seconds_now() + problem->time_limit};
    if (request.target.machine.catalogue)
        refuse_what_has_no_codelets(t->context, problem, request.target.machine.catalogue);
    Steps steps = steps_of(t, problem, &request.target);
    const Step *last = &steps.steps[steps.count - 1];
    request.lengths[IN] = problem->has_formula ? last->formula->columns : 0;
    request.lengths[OUT] = problem->has_formula ? last->padding->rows : 0;
    request.has_second = last->formula->second.length;
    request.has_state = last->formula->has_state;
    long double scale = problem->scale;
    for (int i = 0; i < steps.count; i++) {
        if (i < problem->batch_rank && problem->dimensions[i].n == 0) return request;
        scale *= axis_scale(problem, i);
    }
    request.formula = steps_compose(&steps, &request.target, scale);
    Layout in = layout_of(&steps, IN, problem->in_split), out = layout_of(&steps, OUT, problem->out_split);
    check_outputs_apart(t->context, out);
    bool may_overwrite =
        (problem->in_place || problem->destroy_input) && layout_overlap(t->context, in) == OVERLAP_NONE;
    request.arrays = (Arrays){in, out, problem->in_place, may_overwrite};
    return request;
}
