/* whorl_gpu.h */
#include "gpu/plan.h"

#include "base/integers.h"
#include "base/reals.h"
#include "formula/syntax.h"
#include "gpu/summary.h"
#include "plan/request.h"
#include "plan/signals.h"

#include <string.h>

static void *owned(Context *context, void *memory) {
    if (!memory) context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get a plan");
    return memory;
}

static Extent extent_of(Context *context, Layout layout, int real_bytes) {
    Span span = layout_span(context, layout);
    return (Extent){(span.low + min64(layout.imaginary, 0)) * real_bytes,
                    (span.high + max64(layout.imaginary, 0) + 1) * real_bytes};
}

static void check_room(Context *context, const DeviceLimits *limits, int64_t workspace_bytes, int64_t table_bytes,
                       int64_t limit) {
    long long needed = workspace_bytes + table_bytes;
    if (limit && needed > limit)
        context_fail(context, WHORL_NO_MEMORY,
                     "the plan needs %lld bytes of tables and workspace, but the memory limit is %lld", needed,
                     (long long)limit);
    if (needed > limits->memory_bytes || max64(workspace_bytes, table_bytes) > limits->largest_array_bytes)
        context_fail(context, WHORL_NO_MEMORY,
                     "out of device memory: the plan needs %lld bytes of tables and workspace, and %s can give %lld",
                     needed, limits->name, (long long)limits->largest_array_bytes);
}

static void install(Context *context, whorl_gpu_plan *plan, const DeviceCode *code) {
    Text formula = text_create(context), schedule = text_create(context);
    formula_print(&formula, code->compiled.formula);
    schedule_print(&schedule, &code->schedule);
    whorl_gpu_facts *facts = &plan->facts;
    facts->formula = owned(context, strdup(formula.bytes));
    facts->schedule = owned(context, strdup(schedule.bytes));
    facts->source = owned(context, strdup(code->source.bytes));
    facts->workspace_bytes = (size_t)code->schedule.workspace_bytes;
    facts->table_bytes = (size_t)code->tables.size;
    facts->second_bytes = (size_t)(plan->extents[ARRAY_SECOND].end = code->compiled.program.second_bytes);
    plan->launches = owned(context, calloc((size_t)code->schedule.launches.count + 1, sizeof *plan->launches));
    for (; facts->launches < code->schedule.launches.count; facts->launches++) {
        const Launch *launch = &code->schedule.launches.items[facts->launches];
        plan->launches[facts->launches] = (LaunchShape){blocks_of(launch), launch->shared_bytes, launch->threads};
    }
    const Driver *driver = plan->device->driver;
    if (facts->workspace_bytes) plan->workspace = driver->allocate(context, plan->device, facts->workspace_bytes, NULL);
    if (facts->table_bytes)
        plan->tables = driver->allocate(context, plan->device, facts->table_bytes, code->tables.bytes);
    if (facts->launches) driver->load(context, plan->device, facts->source, plan->launches, facts->launches);
}

typedef struct {
    whorl_gpu_plan *plan;
    const whorl_problem *given;
    const Problem *problem;
    whorl_gpu_api api;
    DeviceLimits limits;
} Making;

static void compile(Context *context, void *argument) {
    const Making *m = argument;
    whorl_gpu_plan *plan = m->plan;
    context_use_default_arithmetic(context);
    Terms terms = {context, .data = problem_data(context, m->given)};
    Request request =
        problem_request_on(&terms, m->problem, device_target(&m->limits, real_bytes_of(m->problem->type)));
    plan->facts.output_length = request.lengths[1];
    plan->in_place = m->problem->in_place;
    plan->alignment = element_bytes(&request.target);
    if (!request.formula) return;
    plan->extents[ARRAY_IN] = extent_of(context, request.arrays.in, request.target.real_bytes);
    plan->extents[ARRAY_OUT] = extent_of(context, request.arrays.out, request.target.real_bytes);
    if (m->api == WHORL_OPENCL && min64(plan->extents[ARRAY_IN].low, plan->extents[ARRAY_OUT].low) < 0)
        context_fail(context, WHORL_INVALID, "a cl_mem has nothing before its start, so no stride can be negative");
    const DeviceCode *code = compile_for_device(&terms, request, m->api, KERNEL_PREFIX);
    check_room(context, &m->limits, code->schedule.workspace_bytes, code->tables.size, m->problem->memory_limit);
    install(context, plan, code);
}

/* The device is opened here, since CUDA's current context is the calling thread's. */
void gpu_plan_make(Context *context, whorl_gpu_plan **place, const whorl_problem *given, size_t given_bytes,
                   const whorl_gpu *gpu) {
    const Problem *problem = problem_read(context, given, given_bytes, &(size_t){0});
    check_enumerator(context, "gpu_api", gpu->api, WHORL_OPENCL);
    if (problem->unordered) context_fail(context, WHORL_INVALID, "a plan for a GPU cannot be unordered");
    whorl_gpu_plan *plan = *place = owned(context, calloc(1, sizeof *plan));
    driver_for(context, gpu->api)->open(context, &plan->device, gpu->queue);
    plan->facts.device = plan->device->limits.name;
    Making making = {plan, given, problem, gpu->api, plan->device->limits};
    if (problem->type == WHORL_F64 && !making.limits.has_f64)
        context_fail(context, WHORL_NO_DEVICE, "%s has no f64", making.limits.name);
    if (gpu->shared_bytes && gpu->shared_bytes < (size_t)making.limits.shared_bytes)
        making.limits.shared_bytes = (int64_t)gpu->shared_bytes;
    context_run_deep(context, compile, &making);
}

typedef struct {
    whorl_gpu_plan **plan;
    const whorl_convolution *convolution;
    bool is_convolution;
    const whorl_problem *problem;
    size_t problem_bytes;
    const whorl_gpu *gpu;
    size_t gpu_bytes;
} Creation;

static void create(Context *context, void *argument) {
    const Creation *c = argument;
    if (!c->plan || (c->is_convolution && !c->convolution))
        context_fail(context, WHORL_INVALID, "the place for the plan, or its description, is NULL");
    if (c->gpu) check_version(context, "the gpu", c->gpu, c->gpu_bytes, sizeof *c->gpu);
    const whorl_gpu *gpu = c->gpu ? c->gpu : &(whorl_gpu){0};
    if (gpu->api == WHORL_OPENCL && !gpu->queue) context_fail(context, WHORL_INVALID, "OpenCL needs a queue");
    if (!c->is_convolution) {
        gpu_plan_make(context, c->plan, c->problem, c->problem_bytes, gpu);
        return;
    }
    whorl_problem *options = signal_options(context, c->problem, c->problem_bytes);
    state_convolution(context, c->convolution, options);
    gpu_plan_make(context, c->plan, options, sizeof *options, gpu);
}

static whorl_status created(Creation creation, whorl_error *error) {
    if (creation.plan) *creation.plan = NULL;
    whorl_status status = context_run(create, &creation, error);
    if (status == WHORL_OK || !creation.plan) return status;
    whorl_gpu_plan_destroy(*creation.plan);
    *creation.plan = NULL;
    return status;
}

whorl_status whorl_gpu_plan_create_sized(whorl_gpu_plan **plan, const whorl_problem *problem, size_t problem_size,
                                         const whorl_gpu *gpu, size_t gpu_size, whorl_error *error) {
    return created((Creation){plan, NULL, false, problem, problem_size, gpu, gpu_size}, error);
}

whorl_status whorl_gpu_plan_convolution_sized(whorl_gpu_plan **plan, const whorl_convolution *convolution,
                                              const whorl_problem *options, size_t options_size, const whorl_gpu *gpu,
                                              size_t gpu_size, whorl_error *error) {
    return created((Creation){plan, convolution, true, options, options_size, gpu, gpu_size}, error);
}

void whorl_gpu_plan_destroy(whorl_gpu_plan *plan) {
    if (!plan) return;
    if (plan->device) plan->device->driver->close(plan->device, plan->launches, plan->facts.launches);
    const void *parts[] = {plan->facts.formula, plan->facts.schedule, plan->facts.source, plan->launches, plan};
    for (int i = 0; i < LENGTH(parts); i++) free((void *)parts[i]);
}

typedef struct {
    const whorl_gpu_plan *plan;
    void *arrays[KERNEL_ARRAYS], *stream;
} Execution;

static void execute(Context *context, void *argument) {
    static const char *const names[] = {"input", "output", "second array"};
    Execution *e = argument;
    const whorl_gpu_plan *plan = e->plan;
    if (!plan) context_fail(context, WHORL_INVALID, "the plan is NULL");
    if (!plan->facts.launches) return;
    if ((e->arrays[ARRAY_IN] == e->arrays[ARRAY_OUT]) != plan->in_place)
        context_fail(context, WHORL_INVALID, "the plan is %s place, and the arrays are not",
                     plan->in_place ? "in" : "out of");
    for (int i = 0; i < LENGTH(names); i++) {
        if (!e->arrays[i] != !plan->extents[i].end)
            context_fail(context, WHORL_INVALID, e->arrays[i] ? "the plan has no %s" : "the %s is NULL", names[i]);
        if (e->arrays[i])
            plan->device->driver->check_array(context, plan->device, names[i], e->arrays[i], plan->extents[i].end,
                                              plan->alignment);
    }
    e->arrays[ARRAY_WORKSPACE] = plan->workspace;
    e->arrays[ARRAY_TABLES] = plan->tables;
    plan->device->driver->launch(context, plan->device, plan->launches, plan->facts.launches, e->arrays, e->stream);
}

whorl_status whorl_gpu_execute(whorl_gpu_plan *plan, const void *in, const void *second, void *out, void *stream,
                               whorl_error *error) {
    return context_run(execute, &(Execution){plan, {(void *)in, out, (void *)second}, stream}, error);
}

const whorl_gpu_facts *whorl_gpu_plan_facts(const whorl_gpu_plan *plan) { return plan ? &plan->facts : NULL; }
