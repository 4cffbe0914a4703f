#include "plan/pipeline.h"

#include "base/integers.h"
#include "plan/row_sums.h"
#include "plan/timing.h"
#include "search/tune.h"

#include <math.h>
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

Setting pipeline_setting(const Request *request) {
    const Target *target = &request->target;
    return (Setting){.target = target,
                     .vec = vector_elements(target),
                     .lanes = 1,
                     .output_is_spare = !request->arrays.in_place && ends_contiguously(request->arrays.out),
                     .exhaustive = request->effort != WHORL_ESTIMATE,
                     .in_crowding = request->in_is_spread ? 0 : crowding_in(target, request->arrays.in),
                     .out_crowding = request->out_is_spread ? 0 : crowding_in(target, request->arrays.out)};
}

Search *pipeline_search(Terms *t, const Request *request) {
    Search *search = search_create(t, request->formula, pipeline_setting(request), options_kept[request->effort]);
    if (request->effort == WHORL_ESTIMATE) return search;
    Trials trials = {.terms = t, .request = *request};
    if (trials_prepare(&trials, search_solution(search).cost.cycles))
        search_tune(search, time_trial, &trials, request->deadline);
    return search;
}

Program pipeline_lower(Terms *t, const Request *request, const Term *formula) {
    CompilingSummer summer = compiling_summer(t, &request->target);
    return lower_formula(t, &request->target, formula, &request->arrays, &summer.summer);
}

Compilation pipeline_compile(Terms *t, const Request *request) {
    Search *search = pipeline_search(t, request);
    Solution solution = search_solution(search);
    double bytes = fmin(solution.cost.table_bytes + solution.cost.buffer_bytes + solution.cost.planning_bytes, 0x1p62);
    if (exceeds_machine((size_t)bytes))
        context_fail(t->context, WHORL_NO_MEMORY, "out of memory: the plan needs about %.0f GiB", bytes / 0x1p30);
    return (Compilation){search, solution.term, pipeline_lower(t, request, solution.term)};
}
