#include "plan/pipeline.h"

#include "base/integers.h"
#include "plan/memory_limit.h"
#include "plan/row_sums.h"
#include "plan/threads.h"
#include "plan/timing.h"
#include "rules/directives.h"
#include "rules/fixed_point.h"
#include "search/tune.h"

#include <stdlib.h>

/* How many of each goal's options are kept for timing, by effort. */
static const int options_kept[] = {[WHORL_ESTIMATE] = 1, [WHORL_MEASURE] = 64, [WHORL_PATIENT] = 200};

static bool ends_contiguously(Layout layout) {
    return layout.axes[layout.count - 1].stride == (layout.imaginary ? 2 : 1) && layout.imaginary <= 1;
}

/* As if the array were one evenly strided vector along its outermost axis. A half spectrum has one element more. */
static int crowding_in(const Target *target, Layout layout) {
    Axis outermost = {1, 0};
    for (int i = 0; i < layout.count; i++)
        if (llabs(layout.axes[i].stride) > outermost.stride)
            outermost = (Axis){layout.axes[i].size, llabs(layout.axes[i].stride)};
    return (int)max64(
        crowding_of(&target->machine, (outermost.size & ~INT64_C(1)) * outermost.stride * target->real_bytes), 1);
}

Request contiguous_request(Context *context, Target target, const Term *formula, bool in_place) {
    return (Request){.target = target, .formula = formula, .arrays = contiguous_arrays(context, formula, in_place)};
}

static FastMemory fast_memory_of(const Request *request) {
    const Machine *machine = &request->target.machine;
    int64_t in = bytes_in(request->formula, &request->target), out = bytes_out(request->formula, &request->target);
    return fast_memory_for(machine, fast_memory_bytes(machine), machine->packet_bytes,
                           request->arrays.in_place ? max64(in, out) : in + out);
}

Setting pipeline_setting(const Request *request) {
    const Target *target = &request->target;
    return (Setting){.target = target,
                     .wisdom = request->wisdom,
                     .only_rules = is_fixed_point(target->real_bytes) ? fixed_point_rules : NULL,
                     .stream = fast_memory_of(request),
                     .in_place = request->arrays.in_place,
                     .vec = vector_elements(target),
                     .lanes = 1,
                     .output_is_spare = !request->arrays.in_place && ends_contiguously(request->arrays.out),
                     .exhaustive = request->effort != WHORL_ESTIMATE,
                     .in_crowding = crowding_in(target, request->arrays.in),
                     .out_crowding = crowding_in(target, request->arrays.out)};
}

Compilation pipeline_rewrite(Terms *t, const Request *request) {
    const Term *formula =
        follow_directives(t, request->formula, &request->target, request->threads, request->is_printed);
    bool names_threads = formula->kind == TERM_PAR && !is_finished(formula);
    const Term *serial = names_threads ? formula->child[0] : formula;
    Request *untimed = COPY(t->context, Request, request, 1); /* the search points into it */
    untimed->effort = WHORL_ESTIMATE;
    Search *search = search_within_limit(t, untimed, serial, options_kept[WHORL_ESTIMATE]);
    Solution solution = search_solution(search);
    Trials trials = {.terms = t,
                     .request = *request,
                     .threads = names_threads ? (int)formula->param[0] : threads_for(t, request, solution)};
    const Term *modelled = solution.term;
    double seconds = 0;
    /* The wider search can itself take much of the time, so it waits until there is known to be some for trials. */
    if (request->effort != WHORL_ESTIMATE && trials_prepare(&trials, solution.cost)) {
        search = search_within_limit(t, request, serial, options_kept[request->effort]);
        seconds = search_tune(search, time_trial, &trials, trials.request.deadline);
        solution = search_solution(search);
        if (!names_threads) trials.threads = threads_for(t, request, solution); /* as it will be from wisdom */
    }
    Compilation c = {.formula = solution.term, .cost = solution.cost};
    if (is_fixed_point(request->target.real_bytes)) c.formula = with_headroom(t, c.formula, request->divisor);
    if (trials.threads > 1) c = spread_over_threads(t, request, c.formula, trials.threads);
    c.search = search;
    c.tuned = solution.term != modelled ? solution.term : NULL;
    c.seconds = seconds;
    return c;
}

Program pipeline_lower(Terms *t, const Request *request, const Term *formula) {
    CompilingSummer summer = compiling_summer(t, &request->target);
    return lower_formula(t, &request->target, formula, &request->arrays, &summer.summer);
}

void pipeline_run_once(Terms *t, const Request *request, const Term *formula, const void *in, void *second, void *out) {
    Program program = pipeline_lower(t, request, formula);
    const Executable *executable =
        executable_for_context(t->context, isa_to_run(request->target.machine.isa), &program);
    if (program.has_state) second = NEW(t->context, char, program.second_bytes);
    executable_run_with_second(executable, in, second, out,
                               NEW(t->context, char, (int64_t)executable->workspace_bytes));
}

Compilation pipeline_compile(Terms *t, const Request *request) {
    Compilation c = pipeline_rewrite(t, request);
    c.program = lower_within_limit(t, request, c.formula, c.cost);
    c.program.may_run_serially =
        !request->exact_threads && !request->formula->threads && !request->formula->has_directives;
    return c;
}
