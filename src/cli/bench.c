/* whorl bench */
#include "base/clock.h"
#include "base/integers.h"
#include "cli/check.h"
#include "cli/peak.h"
#include "formula/syntax.h"
#include "plan/plan.h"
#include "plan/timing.h"

#include <math.h>
#include <stdio.h>

enum { ROUNDS = 15 };
static const double ROUND_SECONDS = 0.004;

/* The customary 5·n·log2(n) for each complex transform in the formula, and half that for a real one. */
static double nominal_flops(const Term *term) {
    if (is_transform(term)) return (is_dft(term) ? 5 : 2.5) * (double)term->param[0] * log2((double)term->param[0]);
    double flops = 0;
    for (int64_t i = 0; has_children(term) && term->kind != TERM_TABLE && i < term->count; i++)
        flops += nominal_flops(term->child[i]) * (term->kind == TERM_KRONECKER ? (double)term->child[!i]->rows : 1);
    return flops;
}

static void print_time(const char *label, double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    int unit = 0;
    for (; seconds < 1 && unit + 1 < LENGTH(units); unit++) seconds *= 1000;
    printf("%-10s%.3g %s\n", label, seconds, units[unit]);
}

/* On zeros, which take as long as other numbers and stay finite in place. */
static double time_plan(Invocation *call, const whorl_plan *plan, const Term *formula, const Target *target) {
    int64_t bytes = max64(formula->rows, formula->columns) * element_bytes(target);
    char *out = (char *)arena_allocate_pages(call->context, bytes + ARRAY_SKEW_BYTES) + ARRAY_SKEW_BYTES;
    char *in = call->options.in_place ? out : arena_allocate_pages(call->context, bytes);
    void *workspace = NEW(call->context, char, (int64_t)whorl_workspace_bytes(plan));
    return time_executable(&plan->executable, in, out, workspace, ROUND_SECONDS, ROUNDS);
}

void command_bench(Invocation *call) {
    Terms *t = &call->terms;
    const Request *request = request_for(call, call->formula);
    const Target *target = &request->target;
    whorl_problem problem = problem_for(call, call->formula);
    double start = seconds_now();
    const whorl_plan *plan = plan_for(call, &problem);
    double planning = seconds_now() - start, seconds = time_plan(call, plan, request->formula, target);
    double error = plan_error(call, plan, request->formula), peak = measure_peak(call->context, target);
    const Term *rewritten = formula_parse(t, whorl_plan_formula(plan));
    Program program = pipeline_lower(t, request, rewritten);
    double executed = program_counts(&program).flops / seconds, nominal = nominal_flops(request->formula) / seconds;

    Text outline = text_create(call->context);
    formula_print_outline(&outline, rewritten, 2);
    printf("%-10s%s\n", "formula", outline.bytes);
    printf("%-10s%s, %s, f%d\n", "machine", target->machine.name, isa_name(target->machine.isa),
           8 * target->real_bytes);
    print_time("planning", planning);
    print_time("time", seconds);
    if (nominal > 0)
        printf("%-10s%.1f GFLOP/s, counting 5 n log2(n), or half for real data\n", "speed", 1e-9 * nominal);
    printf("%-10s%.1f GFLOP/s, %.0f%% of the measured FMA peak of %.1f\n", "executed", 1e-9 * executed,
           100 * executed / peak, 1e-9 * peak);
    printf("%-10s%.2g relative, %.2f roundings\n", "error", error, error / unit_roundoff(problem.type));
}
