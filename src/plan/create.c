/* whorl_plan_create, and the library's texts. */
#include "formula/syntax.h"
#include "plan/cache.h"
#include "plan/problem.h"

typedef struct {
    whorl_plan **plan;
    const whorl_problem *given;
    size_t given_bytes;
} Creation;

static void create(Context *context, void *argument) {
    Creation *creation = argument;
    if (!creation->plan) context_fail(context, WHORL_INVALID, "the place for the plan is NULL");
    *creation->plan = NULL;
    size_t key_bytes = 0;
    const Problem *problem = problem_read(context, creation->given, creation->given_bytes, &key_bytes);
    *creation->plan = cache_find(problem, key_bytes);
    if (*creation->plan) return;

    Terms terms = {.context = context};
    Request request = problem_request(&terms, problem);
    Compilation compiled = request.formula ? pipeline_compile(&terms, &request) : (Compilation){0};
    Text formula = text_create(context);
    if (compiled.formula) formula_print(&formula, compiled.formula);
    Executable executable = executable_create(context, request.target.machine.isa, &compiled.program);
    whorl_plan *plan = plan_assemble(context, executable, &formula, problem, key_bytes);
    plan->in_place = problem->in_place;
    *creation->plan = cache_insert(plan);
}

whorl_status whorl_plan_create_sized(whorl_plan **plan, const whorl_problem *problem, size_t problem_size,
                                     whorl_error *error) {
    return context_run(create, &(Creation){plan, problem, problem_size}, error);
}

const char *whorl_status_text(whorl_status status) {
    switch (status) {
    case WHORL_OK: return "success";
    case WHORL_INVALID: return "invalid argument";
    case WHORL_TOO_LARGE: return "past a limit";
    case WHORL_NO_MEMORY: return "out of memory";
    case WHORL_INTERNAL: return "internal error";
    }
    return "unknown status";
}

const char *whorl_version(void) { return WHORL_VERSION; }
