/* whorl run */
#include "base/integers.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/npy.h"
#include "formula/syntax.h"

#include <string.h>

static _Noreturn void fail_on_shape(Context *context, const Array *array, const char *what, int64_t columns) {
    Text shape = text_create(context);
    for (int i = 0; i < array->rank; i++) text_print(&shape, "%s%lld", i ? ", " : "", (long long)array->shape[i]);
    context_fail(context, WHORL_INVALID, "the formula takes %lld values, %s the last axes of an array of shape (%s)",
                 (long long)columns, what, shape.bytes);
}

/* Whether a multi-dimensional transform has an axis that starts this many elements from the end. */
static bool can_cut(const Term *term, int64_t inner) {
    if (inner == 1 || inner == term->columns) return true;
    if (term->kind != TERM_KRONECKER) return !is_transform(term);
    int64_t right = term->child[1]->columns;
    return inner <= right ? right % inner == 0 && can_cut(term->child[1], inner)
                          : inner % right == 0 && can_cut(term->child[0], inner / right);
}

/* The first of the axes that the formula applies to. */
static int first_axis(Context *context, const Array *array, const Term *formula) {
    int axis = array->rank - 1;
    int64_t length = array->shape[axis];
    for (; axis > 0 && length > 0 && length < formula->columns;
         length = checked_product(context, length, array->shape[--axis])) {
        if (formula->kind == TERM_KRONECKER && formula->columns % length == 0 && !can_cut(formula, length))
            fail_on_shape(context, array, "but in other dimensions than", formula->columns);
    }
    if (length != formula->columns) fail_on_shape(context, array, "which is not the size of", formula->columns);
    return axis;
}

void command_run(Invocation *call) {
    Context *context = call->context;
    const char *in_path = call->options.operands[0], *out_path = call->options.operands[1];
    formula_parse(&call->terms, call->formula, 1); /* its errors need not wait for a large file */
    Array in = npy_read(context, in_path);
    if (in.rank == 0) fail_on_file(context, in_path, "it holds one number, with no axis to transform");
    if (in.shape[in.rank - 1] == 0) fail_on_file(context, in_path, "its last axis is empty");
    const Term *formula = formula_parse(&call->terms, call->formula, in.shape[in.rank - 1]);
    int axis = first_axis(context, &in, formula);

    Array out = in;
    if (formula->rows != formula->columns) {
        out.rank = axis + 1;
        out.shape[axis] = formula->rows;
    }
    array_allocate(context, &out);
    Text text = text_create(context);
    formula_print(&text, formula);
    whorl_problem problem = problem_for(call, text.bytes);
    problem.type = in.type;
    problem.batch_rank = 1;
    problem.batch[0] = in.count / formula->columns;
    whorl_execute(plan_for(call, &problem), in.data, out.data);
    npy_write(context, out_path, &out);
}
