#include "cli/command.h"

#include "base/files.h"
#include "cli/operands.h"
#include "formula/syntax.h"
#include "plan/plan.h"
#include "plan/request.h"
#include "plan/wisdom/use.h"

#include <string.h>

const Description *read_description(Context *context, const char *path) {
    enum { MOST_BYTES = 1 << 20 };
    const char *text = read_text_file(context, path, MOST_BYTES);
    if (strlen(text) > MOST_BYTES) fail_on_file(context, path, "it is too long for a machine description");
    Description description = description_parse(context, path, text);
    return COPY(context, Description, &description, 1);
}

static void require_instruction_set(Invocation *call, const char *purpose) {
    Isa wanted = call->described->machine.isa, host = machine_current(call->context).isa;
    if (isa_includes(host, wanted)) return;
    Text reason = text_create(call->context);
    text_print(&reason, "%s runs its %s code, and this machine is limited to %s", purpose, isa_name(wanted),
               isa_name(host));
    fail_on_file(call->context, call->options.machine_file, reason.bytes);
}

void check_is_no_input(const Invocation *call, const char *path) {
    const Options *o = &call->options;
    const char *inputs[] = {o->formula_file, o->machine_file, o->wisdom_file, o->space_file};
    for (int i = 0; i < LENGTH(inputs); i++)
        if (inputs[i] && is_same_file(inputs[i], path)) fail_on_file(call->context, path, "it is also an input");
}

const Term *parse_given(Invocation *call, const Term **candidates) {
    const Options *o = &call->options;
    call->context->source = o->formula_file;
    return formula_parse_with(&call->terms, call->formula, o->candidates.items, candidates ? o->candidates.count : 0,
                              candidates);
}

whorl_problem problem_for(const Invocation *call, const char *formula) {
    const Options *o = &call->options;
    return (whorl_problem){.formula = formula,
                           .type = o->type,
                           .in_place = o->in_place,
                           .threads = o->threads,
                           .memory_limit = (size_t)o->memory_bytes,
                           .effort = o->effort,
                           .time_limit = o->time_limit,
                           .data = formula ? data_as(call, o->type) : NULL};
}

const Request *request_for(Invocation *call, const char *formula) {
    whorl_problem problem = problem_for(call, formula);
    size_t bytes = 0;
    Request request = problem_request(&call->terms, problem_read(call->context, &problem, sizeof problem, &bytes));
    if (call->described) {
        request.target.machine = call->described->machine;
        request.threads = (int)min64(problem.threads, MAX_THREADS); /* not this machine's */
    }
    if (call->described && request.effort != WHORL_ESTIMATE) require_instruction_set(call, "a higher --effort");
    wisdom_consult(&call->terms, &request);
    return COPY(call->context, Request, &request, 1);
}

static void destroy_plan(void *plan) { whorl_plan_destroy(*(whorl_plan **)plan); }

const whorl_plan *plan_for(Invocation *call, const whorl_problem *problem) {
    whorl_plan **plan = context_owned(call->context, sizeof(whorl_plan *), destroy_plan);
    whorl_error error;
    if (whorl_plan_create(plan, problem, &error)) context_fail(call->context, error.status, "%s", error.message);
    return *plan;
}

static void free_plan(void *plan) {
    if (*(whorl_plan **)plan) plan_free(*(whorl_plan **)plan);
}

const whorl_plan *described_plan_for(Invocation *call, const Request *request) {
    Context *context = call->context;
    require_instruction_set(call, "this command");
    Compilation compiled = pipeline_compile(&call->terms, request);
    Text formula = text_create(context);
    formula_print(&formula, compiled.formula);
    whorl_plan **plan = context_owned(context, sizeof(whorl_plan *), free_plan);
    *plan = plan_assemble(context, executable_create(context, request->target.machine.isa, &compiled.program), &formula,
                          "", 0);
    (*plan)->in_place = request->arrays.in_place;
    return *plan;
}
