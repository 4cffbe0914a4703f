#include "plan/compile.h"

#include "base/clock.h"
#include "formula/syntax.h"
#include "plan/title.h"
#include "plan/wisdom/use.h"

static whorl_cost cost_of_compilation(const Compilation *c) {
    Counts counts = program_counts(&c->program);
    return (whorl_cost){counts.additions, counts.multiplications, counts.fused_multiply_adds, c->cost.cycles,
                        c->seconds};
}

whorl_plan *plan_compile(Terms *t, Request *request, WisdomEntries wisdom, const Problem *problem, size_t key_bytes,
                         double start) {
    Context *context = t->context;
    bool is_known = wisdom_apply(t, request, wisdom);
    if (problem->wisdom == WHORL_ONLY_WISDOM && key_bytes && !is_known && request->formula)
        context_fail(context, WHORL_NO_WISDOM, "there is no wisdom of that effort for this problem");
    Compilation compiled = request->formula ? pipeline_compile(t, request) : (Compilation){0};
    if (problem->wisdom == WHORL_ADD_WISDOM && !is_known) wisdom_learn(context, request, &compiled);
    Text formula = text_create(context);
    if (compiled.formula) formula_print(&formula, compiled.formula);
    const char *title =
        is_verbose() ? plan_title(context, key_bytes ? problem : NULL, request, compiled.program.threads) : NULL;
    Executable executable = executable_create(context, request->target.machine.isa, &compiled.program);
    whorl_plan *plan = plan_assemble(context, executable, &formula, problem, key_bytes);
    plan->in_place = key_bytes ? problem->in_place : request->arrays.in_place;
    plan->has_second |= request->has_second;
    plan->has_state |= request->has_state;
    plan->gives_reals = !request->arrays.out.imaginary;
    for (int i = 0; i < LENGTH(plan->lengths); i++) plan->lengths[i] = request->lengths[i];
    plan->cost = cost_of_compilation(&compiled);
    if (title)
        plan->tally = tally_plan(title, is_known ? "wisdom" : wisdom_word(WISDOM_EFFORT, (int)request->effort),
                                 executable.code ? isa_name(problem->isa) : "interpreter", seconds_now() - start);
    return plan;
}
