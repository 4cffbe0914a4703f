#include "cli/command.h"

#include "plan/request.h"

whorl_problem problem_for(const Invocation *call, const char *formula) {
    const Options *o = &call->options;
    return (whorl_problem){.formula = formula,
                           .type = o->type,
                           .in_place = o->in_place,
                           .threads = o->threads,
                           .effort = o->effort,
                           .time_limit = o->time_limit};
}

const Request *request_for(Invocation *call, const char *formula) {

    whorl_problem problem = problem_for(call, formula);
    size_t bytes = 0;
    Request request = problem_request(&call->terms, problem_read(call->context, &problem, sizeof problem, &bytes));
    return COPY(call->context, Request, &request, 1);
}

static void destroy_plan(void *plan) { whorl_plan_destroy(*(whorl_plan **)plan); }

const whorl_plan *plan_for(Invocation *call, const whorl_problem *problem) {
    whorl_plan **plan = context_owned(call->context, sizeof(whorl_plan *), destroy_plan);
    whorl_error error;
    if (whorl_plan_create(plan, problem, &error)) context_fail(call->context, error.status, "%s", error.message);
    return *plan;
}
