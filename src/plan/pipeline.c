#include "plan/pipeline.h"

#include "plan/row_sums.h"
#include "plan/timing.h"
#include "search/tune.h"

/* How many of each goal's options are kept for timing, by effort. */
static const int options_kept[] = {[WHORL_ESTIMATE] = 1, [WHORL_MEASURE] = 32, [WHORL_PATIENT] = 200};

static bool ends_contiguously(Layout layout) { return layout.count == 0 || layout.axes[layout.count - 1].stride == 1; }

Search *pipeline_search(Terms *t, const Request *request) {
    Setting setting = {&request->target,
                       vector_elements(&request->target),
                       1,
                       false,
                       !request->arrays.in_place && ends_contiguously(request->arrays.out),
                       request->effort != WHORL_ESTIMATE};
    Search *search = search_create(t, request->formula, setting, options_kept[request->effort]);
    if (request->effort == WHORL_ESTIMATE) return search;
    Trials trials = {.terms = t, .request = request};
    if (trial_fits(request, search_solution(search).cost.cycles))
        search_tune(search, time_trial, &trials, request->deadline);
    return search;
}

Program pipeline_lower(Terms *t, const Request *request, const Term *formula) {
    CompilingSummer summer = compiling_summer(t, &request->target);
    return lower_formula(t, &request->target, formula, &request->arrays, &summer.summer);
}

Compilation pipeline_compile(Terms *t, const Request *request) {
    Search *search = pipeline_search(t, request);
    const Term *formula = search_solution(search).term;
    return (Compilation){search, formula, pipeline_lower(t, request, formula)};
}
