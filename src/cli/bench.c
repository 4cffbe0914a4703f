/* whorl bench */
#include "base/clock.h"
#include "base/integers.h"
#include "cli/check.h"
#include "cli/gpu.h"
#include "cli/model/prediction.h"
#include "cli/model/rates.h"
#include "cli/report.h"
#include "formula/syntax.h"
#include "plan/plan.h"
#include "plan/timing.h"

#include <stdio.h>

enum { ROUNDS = 15 };
static const double ROUND_SECONDS = 0.004;

/* On zeros, which take as long as other numbers and stay finite in place. */
static double time_plan(Invocation *call, const whorl_plan *plan, const Term *formula, const Target *target) {
    int64_t bytes = max64(formula->rows, formula->columns) * element_bytes(target);
    char *out = (char *)arena_allocate_pages(call->context, bytes + ARRAY_SKEW_BYTES) + ARRAY_SKEW_BYTES;
    char *in = call->options.in_place ? out : arena_allocate_pages(call->context, bytes);
    void *workspace = NEW(call->context, char, (int64_t)whorl_workspace_bytes(plan));
    return time_executable(&plan->executable, in, out, workspace, ROUND_SECONDS, ROUNDS);
}

void command_bench(Invocation *call) {
    if (call->options.device) {
        bench_on_gpu(call);
        return;
    }
    Terms *t = &call->terms;
    const Request *request = request_for(call, call->formula);
    const Target *target = &request->target;
    whorl_problem problem = problem_for(call, call->formula);
    double start = seconds_now();
    const whorl_plan *plan = call->described ? described_plan_for(call, request) : plan_for(call, &problem);
    double planning = seconds_now() - start, seconds = time_plan(call, plan, request->formula, target);
    double error = plan_error(call, plan, request->formula);
    const Term *rewritten = formula_parse(t, whorl_plan_formula(plan));
    Program program = pipeline_lower(t, request, rewritten);
    double executed = program_counts(&program).flops / seconds, nominal = nominal_flops(request->formula) / seconds;
    Work work = work_of(call->context, &target->machine, &program);
    Rates rates =
        call->described ? call->described->rates : measure_rates_for(call->context, &target->machine, &work, 1);
    Prediction prediction = predict(&work, &target->machine, &rates);
    double peak = peak_flops(&rates, target->real_bytes) * work.threads;

    print_heading(call->context, rewritten, target);
    printf("%-10s%s\n", "planning", time_text(planning).bytes);
    printf("%-10s%s\n", "time", time_text(seconds).bytes);
    if (prediction.bound > 0)
        printf("%-10s%s, by %s; the time is %.2f times that\n", "bound", time_text(prediction.bound).bytes,
               binding_name(&prediction, &target->machine), seconds / prediction.bound);
    printf("%-10s%s\n", "predicted", time_text(prediction.seconds).bytes);
    if (nominal > 0)
        printf("%-10s%.1f GFLOP/s, counting 5 n log2(n), or half for real data\n", "speed", 1e-9 * nominal);
    printf("%-10s%.1f GFLOP/s, %.0f%% of the %s FMA peak of %.1f\n", "executed", 1e-9 * executed, 100 * executed / peak,
           call->described ? "described" : "measured", 1e-9 * peak);
    printf("%-10s%.2g relative, %.2f roundings\n", "error", error, error / unit_roundoff(problem.type));
}
