#include "plan/pipeline.h"

#include "base/integers.h"
#include "machine/processors.h"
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

/* They are counted after the search, and so have no say in the arithmetic. */
static int threads_for(const Request *request, Solution solution) {
    if (solution.term->kind == TERM_PAR || request->threads < 2) return 1;
    if (request->exact_threads) return request->threads;
    int64_t worthwhile = min64(request->threads, threads_that_pay(solution.term, solution.cost));
    return worthwhile < 2 ? 1 : (int)min64(worthwhile, usable_processors()); /* which reads files */
}

Compilation pipeline_rewrite(Terms *t, const Request *request) {
    Search *search = search_create(t, request->formula, pipeline_setting(request), options_kept[request->effort]);
    Solution solution = search_solution(search);
    Trials trials = {.terms = t, .request = *request, .threads = threads_for(request, solution)};
    if (request->effort != WHORL_ESTIMATE && trials_prepare(&trials, solution.cost.cycles)) {
        search_tune(search, time_trial, &trials, request->deadline);
        solution = search_solution(search);
    }
    return (Compilation){.search = search, .formula = par(t, trials.threads, solution.term), .cost = solution.cost};
}

Program pipeline_lower(Terms *t, const Request *request, const Term *formula) {
    CompilingSummer summer = compiling_summer(t, &request->target);
    return lower_formula(t, &request->target, formula, &request->arrays, &summer.summer);
}

Compilation pipeline_compile(Terms *t, const Request *request) {
    Compilation c = pipeline_rewrite(t, request);
    double bytes = fmin(c.cost.table_bytes + c.cost.buffer_bytes + c.cost.planning_bytes, 0x1p62);
    if (exceeds_machine((size_t)bytes))
        context_fail(t->context, WHORL_NO_MEMORY, "out of memory: the plan needs about %.0f GiB", bytes / 0x1p30);
    c.program = pipeline_lower(t, request, c.formula);
    return c;
}
