/* The parts of whorl.h that need the compiler, and the library's texts. */
#include "base/clock.h"
#include "formula/selection.h"

#include "plan/axis.h"
#include "plan/cache.h"
#include "plan/compile.h"
#include "plan/request.h"

#include "plan/wisdom/use.h"

#include <string.h>

/* Up to this many axes, planning takes under 40 KiB of the caller's stack. */
enum { MOST_AXES_ON_CALLERS_STACK = 4 };

typedef struct {
    whorl_plan **plan;
    const whorl_problem *given;
    size_t given_bytes;
    const Problem *problem;
    size_t problem_bytes;
    bool is_on_deep_stack;
} Creation;

/* So that they get what was just learnt. */
static void drop_plans_of_less_effort(Problem *lesser, size_t bytes) {
    while (lesser->effort-- > WHORL_ESTIMATE) {
        lesser->time_limit = lesser->effort == WHORL_ESTIMATE ? 0 : WHORL_MEASURE_SECONDS;
        for (lesser->wisdom = WHORL_USE_WISDOM; lesser->wisdom <= WHORL_ONLY_WISDOM; lesser->wisdom++)
            cache_drop(lesser, bytes);
    }
}

static void compile(Context *context, void *argument);

static void compile_on_deep_stack(Context *context, Creation *creation) {
    creation->is_on_deep_stack = true;
    context_run_deep(context, compile, creation);
}

static void compile(Context *context, void *argument) {
    Creation *creation = argument;
    const Problem *problem = creation->problem;
    double start = seconds_now();
    Terms terms = {.context = context, .data = problem_data(context, creation->given)};
    Request request = problem_request(&terms, problem);
    request.timing_offset = creation->given->timing_offset; /* not in the key: one timing serves all alignments */
    Problem *room = arena_copy(context, problem, 1, creation->problem_bytes);
    WisdomEntries wisdom = wisdom_find(context, &request);
    if (has_formulas(wisdom) && !creation->is_on_deep_stack) {
        compile_on_deep_stack(context, creation);
        return;
    }
    whorl_plan *plan = plan_compile(&terms, &request, wisdom, problem, creation->problem_bytes, start);
    if (problem->wisdom == WHORL_ADD_WISDOM && plan->cost.measured_seconds > 0)
        drop_plans_of_less_effort(room, creation->problem_bytes);
    *creation->plan = is_cacheable(creation->given) ? cache_insert(plan) : plan;
}

static void create(Context *context, void *argument) {
    Creation *creation = argument;
    if (!creation->plan) context_fail(context, WHORL_INVALID, "the place for the plan is NULL");
    *creation->plan = NULL;
    const Problem *problem = creation->problem =
        problem_read(context, creation->given, creation->given_bytes, &creation->problem_bytes);
    *creation->plan = is_cacheable(creation->given) ? cache_find(problem, creation->problem_bytes) : NULL;
    if (*creation->plan) return;
    context_use_default_arithmetic(context);
    if (problem->has_formula || problem_axes(problem) > MOST_AXES_ON_CALLERS_STACK)
        compile_on_deep_stack(context, creation);
    else
        compile(context, creation);
}

whorl_status whorl_plan_create_sized(whorl_plan **plan, const whorl_problem *problem, size_t problem_size,
                                     whorl_error *error) {
    return run_verbosely("no plan", create, &(Creation){plan, problem, problem_size}, error);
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
    case WHORL_NO_WISDOM: return "no wisdom";
    case WHORL_NO_DEVICE: return "no device";
    }
    return "unknown status";
}

const char *whorl_version(void) { return WHORL_VERSION; }
