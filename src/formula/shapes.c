#include "formula/shapes.h"

#include "base/integers.h"
#include "formula/filters.h"

static _Noreturn void fail_on_shape(Context *context, const ArrayShape *shape, const char *what, int64_t columns) {
    Text sizes = text_create(context);
    for (int i = 0; i < shape->rank; i++) text_print(&sizes, "%s%lld", i ? ", " : "", (long long)shape->sizes[i]);
    context_fail(context, WHORL_INVALID, "the formula takes %lld values, %s the last axes of an array of shape (%s)",
                 (long long)columns, what, sizes.bytes);
}

/* Each of the array's axes gets the rows of the factors that make it up. False if the axes cut through a factor. */
static bool shape_by_factors(Context *context, const Term *formula, const ArrayShape *in, int first, ArrayShape *out) {
    TermList factors = {0};
    list_axes(context, formula, &factors);
    int next = 0;
    for (int axis = in->rank - 1; axis >= first; axis--) {
        int64_t columns = out->sizes[axis] = 1;
        for (; next < factors.count && (columns < in->sizes[axis] || axis == first); next++) {
            columns *= factors.items[next]->columns;
            out->sizes[axis] *= factors.items[next]->rows;
        }
        if (columns == in->sizes[axis]) continue;
        if (next > 0 && factors.count > 1 && is_transform(factors.items[next - 1]))
            fail_on_shape(context, in, "but in other dimensions than", formula->columns);
        return false;
    }
    return true;
}

/* A convolution's axes are the array's last ones, and a matrix product's its last two. False for any other formula. */
static bool shape_by_operands(Context *context, const Term *formula, const ArrayShape *in, int first, ArrayShape *out) {
    Sliding axes[MAX_FILTER_AXES] = {{formula->param[0], .length = formula->param[0]},
                                     {formula->param[2], .length = formula->param[1]}};
    int rank = formula->kind == TERM_MATMUL ? 2 : axes_of_convolution(context, formula, axes);
    if (rank < 2 || (first == in->rank - 1 && in->rank == 1)) return false;
    for (int i = 0; i < rank; i++) {
        if (rank > in->rank || in->sizes[in->rank - rank + i] != axes[i].length)
            fail_on_shape(context, in, "but in other dimensions than", formula->columns);
        out->sizes[in->rank - rank + i] = axes[i].count;
    }
    return true;
}

ArrayShape result_shape(Context *context, const Term *formula, const ArrayShape *in, int *batch_rank) {
    int first = in->rank - 1;
    int64_t length = in->sizes[first];
    while (first > 0 && length > 0 && length < formula->columns)
        length = checked_product(context, length, in->sizes[--first]);
    if (length != formula->columns) fail_on_shape(context, in, "which is not the size of", formula->columns);
    ArrayShape out = *in;
    *batch_rank = first;
    if (shape_by_operands(context, formula, in, first, &out) || shape_by_factors(context, formula, in, first, &out))
        return out;
    out = *in;
    if (formula->rows == formula->columns) return out;
    out.rank = first + 1;
    out.sizes[first] = formula->rows;
    return out;
}
