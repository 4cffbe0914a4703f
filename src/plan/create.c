/* The parts of whorl.h that need the compiler, and the library's texts. */
#include "formula/selection.h"
#include "formula/syntax.h"
#include "plan/axis.h"
#include "plan/cache.h"
#include "plan/request.h"
#include "plan/wisdom.h"

#include <string.h>

/* Up to this many axes, planning takes under 40 KiB of the caller's stack. */
enum { MOST_AXES_ON_CALLERS_STACK = 4 };

typedef struct {
    whorl_plan **plan;
    const whorl_problem *given;
    size_t given_bytes;
    const Problem *problem;
    size_t problem_bytes;
} Creation;

static void compile(Context *context, void *argument) {
    const Creation *creation = argument;
    Terms terms = {.context = context};
    Request request = problem_request(&terms, creation->problem);
    Compilation compiled = request.formula ? pipeline_compile(&terms, &request) : (Compilation){0};
    Text formula = text_create(context);
    if (compiled.formula) formula_print(&formula, compiled.formula);
    Executable executable = executable_create(context, request.target.machine.isa, &compiled.program);
    whorl_plan *plan = plan_assemble(context, executable, &formula, creation->problem, creation->problem_bytes);
    plan->in_place = creation->problem->in_place;
    *creation->plan = cache_insert(plan);
}

static void create(Context *context, void *argument) {
    Creation *creation = argument;
    if (!creation->plan) context_fail(context, WHORL_INVALID, "the place for the plan is NULL");
    *creation->plan = NULL;
    const Problem *problem = creation->problem =
        problem_read(context, creation->given, creation->given_bytes, &creation->problem_bytes);
    *creation->plan = cache_find(problem, creation->problem_bytes);
    if (*creation->plan) return;
    if (problem->has_formula || wisdom_exists() || problem_axes(problem) > MOST_AXES_ON_CALLERS_STACK)
        context_run_deep(context, compile, creation);
    else
        compile(context, creation);
}

whorl_status whorl_plan_create_sized(whorl_plan **plan, const whorl_problem *problem, size_t problem_size,
                                     whorl_error *error) {
    return context_run(create, &(Creation){plan, problem, problem_size, NULL, 0}, error);
}

typedef struct {
    const Problem *problem;
    int axis;
    int64_t *frequencies;
} OrderQuery;

static void tell_order(Context *context, void *argument) {
    const OrderQuery *query = argument;
    Terms terms = {.context = context};
    Target target = problem_target(query->problem);
    const Term *order = axis_order(&terms, query->problem, &target, query->axis);
    memcpy(query->frequencies, selection_sources(context, order), (size_t)order->rows * sizeof(int64_t));
}

whorl_status whorl_plan_order(const whorl_plan *plan, int axis, int64_t *frequencies) {
    const Problem *problem = plan ? (const Problem *)(const void *)plan->key : NULL;
    if (!problem || !frequencies || problem->has_formula || axis < 0 || axis >= problem->rank) return WHORL_INVALID;
    axis += problem->batch_rank;
    return is_complex_kind(problem->dimensions[axis].kind)
               ? context_run(tell_order, &(OrderQuery){problem, axis, frequencies}, NULL)
               : WHORL_INVALID;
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
