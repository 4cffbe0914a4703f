/* whorl run */
#include "base/integers.h"
#include "cli/array_problem.h"
#include "cli/files.h"
#include "formula/syntax.h"
#include "plan/problem.h"

/* One row for each transformed axis would be ragged, so the orders follow each other. */
static void write_order(Invocation *call, const whorl_plan *plan, const whorl_problem *problem) {
    int64_t count = 0;
    for (int i = 0; i < problem->rank; i++) count += is_complex_kind(problem->kinds[i]) ? problem->n[i] : 0;
    int64_t *frequencies = NEW(call->context, int64_t, count), *next = frequencies;
    for (int i = 0; i < problem->rank; i++)
        if (whorl_plan_order(plan, i, next) == WHORL_OK) next += problem->n[i];
    npy_write_integers(call->context, call->options.order_file, frequencies, next - frequencies);
}

void command_run(Invocation *call) {
    Context *context = call->context;
    const char *in_path = call->options.operands[0], *out_path = call->options.operands[1];
    const char *order_path = call->options.order_file;
    if (order_path && (is_same_file(order_path, in_path) || is_same_file(order_path, out_path)))
        fail_on_file(context, order_path, "--unordered needs a file of its own");
    Kinds kinds = kinds_named(context, call->formula);
    const Term *formula =
        kinds.count ? NULL : formula_parse(&call->terms, call->formula); /* before a large file is read */
    Array in = npy_read(context, in_path), out = in;
    if (in.rank == 0) fail_on_file(context, in_path, "it holds one number, with no axis to transform");
    whorl_problem problem =
        formula ? problem_of_formula(call, formula, &in, &out) : problem_of_kinds(call, kinds, &in, &out);
    problem.type = in.type;
    problem.scale = call->options.scale;
    problem.destroy_input = true;
    const whorl_plan *plan = plan_for(call, &problem);
    array_allocate(context, &out);
    whorl_execute(plan, in.data, out.data);
    npy_write(context, out_path, &out);
    if (order_path && is_same_file(order_path, out_path))
        fail_on_file(context, order_path, "it is the output, so the order was not written");
    if (order_path) write_order(call, plan, &problem);
}
