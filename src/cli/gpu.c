#include "cli/gpu.h"

#include "base/clock.h"
#include "base/integers.h"
#include "base/reals.h"
#include "cli/check.h"
#include "cli/report.h"
#include "gpu/plan.h"

#include <math.h>
#include <stdio.h>

/* A plan with arrays of its own on its device. */
typedef struct {
    whorl_gpu_plan *plan;
    void *arrays[ARRAY_WORKSPACE];
    double planning_seconds;
} Bench;

static void destroy_plan(void *bench) { whorl_gpu_plan_destroy(((Bench *)bench)->plan); }

static const Bench *set_up(Invocation *call, const whorl_problem *problem, const void *in, const void *second) {
    Context *context = call->context;
    Bench *b = context_owned(context, sizeof *b, destroy_plan);
    double start = seconds_now();
    gpu_plan_make(context, &b->plan, problem, sizeof *problem,
                  &(whorl_gpu){gpu_api_of(&call->options), NULL, (size_t)call->options.shared_bytes});
    b->planning_seconds = seconds_now() - start;
    Device *device = b->plan->device;
    int64_t bytes[] = {b->plan->extents[ARRAY_IN].end, b->plan->extents[ARRAY_OUT].end,
                       b->plan->extents[ARRAY_SECOND].end};
    if (problem->in_place) bytes[ARRAY_IN] = max64(bytes[ARRAY_IN], bytes[ARRAY_OUT]), bytes[ARRAY_OUT] = 0;
    const void *contents[] = {in, NULL, second ? second : NEW(context, char, bytes[ARRAY_SECOND])};
    for (int i = 0; i < LENGTH(bytes); i++)
        if (bytes[i]) b->arrays[i] = device->driver->allocate(context, device, (size_t)bytes[i], contents[i]);
    if (problem->in_place) b->arrays[ARRAY_OUT] = b->arrays[ARRAY_IN];
    return b;
}

/* With out NULL, it only waits. */
static void run_times(Context *context, const Bench *b, int64_t times, void *out) {
    whorl_error error;
    for (int64_t i = 0; i < times; i++)
        if (whorl_gpu_execute(b->plan, b->arrays[ARRAY_IN], b->arrays[ARRAY_SECOND], b->arrays[ARRAY_OUT], NULL,
                              &error))
            context_fail(context, error.status, "%s", error.message);
    b->plan->device->driver->download(context, b->plan->device, out, b->arrays[ARRAY_OUT],
                                      out ? (size_t)b->plan->extents[ARRAY_OUT].end : 0);
}

void run_on_gpu(Invocation *call, const whorl_problem *problem, const void *in, const void *second, void *out) {
    run_times(call->context, set_up(call, problem, in, second), 1, out);
}

static const Bench *checked_bench(Invocation *call, const Term *formula, double *error) {
    whorl_problem problem = problem_for(call, call->formula);
    Probe probe = probe_create(&call->terms, &(Request){{.real_bytes = real_bytes_of(problem.type)}, formula});
    void *array = NEW(call->context, char, (int64_t)probe.bytes);
    probe_write_input(&probe, array);
    const Bench *b = set_up(call, &problem, array, formula->second.length ? probe.second : NULL);
    run_times(call->context, b, 1, array);
    *error = probe_error(&probe, array);
    return b;
}

double error_on_gpu(Invocation *call, const Term *formula) {
    double error = 0;
    checked_bench(call, formula, &error);
    return error;
}

void bench_on_gpu(Invocation *call) {
    enum { ROUNDS = 9 };
    static const double ROUND_SECONDS = 0.01;
    const Term *formula = parse_given(call, NULL);
    double error = 0, seconds = INFINITY;
    const Bench *b = checked_bench(call, formula, &error);
    for (int64_t round = 0, times = 1; round < ROUNDS; round++, times = 1 + (int64_t)(ROUND_SECONDS / seconds)) {
        double start = seconds_now();
        run_times(call->context, b, times, NULL);
        seconds = fmin(seconds, (seconds_now() - start) / (double)times);
    }
    const whorl_gpu_facts *facts = whorl_gpu_plan_facts(b->plan);
    double bytes = (double)(b->plan->extents[ARRAY_IN].end + b->plan->extents[ARRAY_OUT].end),
           flops = nominal_flops(formula);
    printf("%-10s%s\n", "device", facts->device);
    printf("%-10s%d, with %s of tables and %s of workspace\n", "launches", facts->launches,
           bytes_text((double)facts->table_bytes).bytes, bytes_text((double)facts->workspace_bytes).bytes);
    printf("%-10s%s\n%-10s%s\n", "planning", time_text(b->planning_seconds).bytes, "time", time_text(seconds).bytes);
    printf("%-10s%.1f GB/s, counting the input and the output once\n", "traffic", 1e-9 * bytes / seconds);
    if (flops > 0)
        printf("%-10s%.1f GFLOP/s, counting 5 n log2(n), or half for real data\n", "speed", 1e-9 * flops / seconds);
    printf("%-10s%.2g relative, %.2f roundings\n", "error", error, error / unit_roundoff(call->options.type));
}
