/* whorl run */
#include "base/files.h"
#include "base/integers.h"
#include "cli/array_problem.h"
#include "cli/gpu.h"
#include "cli/operands.h"
#include "cli/out_of_core/itinerary.h"
#include "cli/out_of_core/out_of_core.h"
#include "cli/run_fixed.h"
#include "formula/filters.h"
#include "formula/syntax.h"
#include "plan/problem.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* One row for each transformed axis would be ragged, so the orders follow each other. Unordered plans agree on an
 * axis's order, so where no plan had all the axes, each gets one of its own. */
static void write_order(Invocation *call, const whorl_plan *plan, const whorl_problem *problem) {
    int64_t count = 0;
    for (int i = 0; i < problem->rank; i++) count += is_complex_kind(problem->kinds[i]) ? problem->n[i] : 0;
    int64_t *frequencies = NEW(call->context, int64_t, count), *next = frequencies;
    for (int i = 0; i < problem->rank; i++) {
        if (!is_complex_kind(problem->kinds[i])) continue;
        whorl_problem alone = {.type = problem->type, .n = {problem->n[i]}, .unordered = true};
        whorl_plan_order(plan ? plan : plan_for(call, &alone), plan ? i : 0, next);
        next += problem->n[i];
    }
    npy_write_integers(call->context, call->options.order_file, frequencies, count);
}

static ArrayFile open_input(Context *context, const Options *o) {
    if (o->raw_shape.count && !o->raw_type) context_fail(context, WHORL_INVALID, "--shape goes with --raw");
    return o->raw_type ? raw_open(context, o->operands[0], o->raw_type, o->raw_shape.items, o->raw_shape.count)
                       : npy_open(context, o->operands[0]);
}

static int64_t bytes_in_memory(Context *context, const Job *job) {
    int64_t arrays = bytes_to_read(&job->input, &job->in) + array_bytes(&job->out);
    int64_t for_timing = job->problem.effort == WHORL_ESTIMATE ? 0 : arrays;
    return arrays + for_timing + plan_bytes(context, &job->problem);
}

static const whorl_plan *run_in_memory(Invocation *call, Job *job) {
    array_read(call->context, &job->input, &job->in);
    const void *second = read_second(call, job->formula, job->problem.type);
    const whorl_plan *plan = call->options.device ? NULL : plan_for(call, &job->problem);
    array_allocate(call->context, &job->out);
    if (!plan)
        run_on_gpu(call, &job->problem, job->in.data, second, job->out.data);
    else
        execute_once(call->context, plan, job->in.data, second, job->out.data);
    array_write(call->context, job->out_path, &job->out, job->out_is_raw);
    return plan;
}

static const Term *for_complex_signals(Invocation *call, const Term *formula) {
    if (!takes_each_part(formula)) return formula;
    Text text = text_create(call->context);
    formula_print(&text, on_both_parts_in_shape(&call->terms, formula));
    return formula_parse(&call->terms, call->formula = text.bytes);
}

Job job_for(Invocation *call) {
    Context *context = call->context;
    const Options *o = &call->options;
    const char *in_path = o->operands[0], *out_path = o->operands[1], *order_path = o->order_file;
    if (order_path && (is_same_file(order_path, in_path) || is_same_file(order_path, out_path)))
        fail_on_file(context, order_path, "--unordered needs a file of its own");
    struct stat out;
    if (stat(out_path, &out) == 0 && S_ISDIR(out.st_mode)) fail_on_file(context, out_path, strerror(EISDIR));
    Kinds kinds = kinds_named(context, call->formula);
    Job job = {.formula = kinds.count ? NULL : formula_parse(&call->terms, call->formula),
               .out_path = out_path,
               .out_is_raw = o->raw_type && !has_npy_name(out_path)};
    job.input = open_input(context, o);
    job.out = job.in = array_in(context, &job.input);
    if (job.in.rank == 0) fail_on_file(context, in_path, "it holds one number, with no axis to transform");
    if (job.formula && !job.in.is_real && term_is(job.formula, TAKES_REAL))
        job.formula = for_complex_signals(call, job.formula);
    if (job.formula && o->memory_bytes && (job.formula->has_data || takes_third_pointer(job.formula)))
        context_fail(context, WHORL_INVALID, "--memory does not go with data, a second array or a state");
    job.problem = job.formula ? problem_of_formula(call, job.formula, &job.in, &job.out)
                              : problem_of_kinds(call, kinds, &job.in, &job.out);
    job.problem.type = job.in.type;
    job.problem.data = job.formula ? data_as(call, job.in.type) : NULL;
    job.problem.scale = o->scale;
    job.problem.destroy_input = true;
    job.problem.memory_limit = 0; /* --memory is for the arrays too, and is shared out below */
    array_count(context, &job.out);
    return job;
}

void command_run(Invocation *call) {
    if (call->options.is_q15) {
        run_in_fixed_point(call);
        return;
    }
    Context *context = call->context;
    const Options *o = &call->options;
    const char *out_path = o->operands[1], *order_path = o->order_file;
    Job job = job_for(call);
    if (o->memory_bytes && job.in.count) job.bytes_in_memory = bytes_in_memory(context, &job);
    const whorl_plan *plan = NULL;
    if (job.bytes_in_memory <= o->memory_bytes)
        plan = run_in_memory(call, &job);
    else
        run_out_of_core(context, &job, itinerary_of(call, &job));

    if (order_path && is_same_file(order_path, out_path))
        fail_on_file(context, order_path, "it is the output, so the order was not written");
    if (order_path) write_order(call, plan, &job.problem);
}
