#include "formula/shapes.h"

#include "base/integers.h"

#include <string.h>

static const char *sizes_text(Context *context, const int64_t *sizes, int rank) {
    Text text = text_create(context);
    for (int i = 0; i < rank; i++) text_print(&text, "%s%lld", i ? ", " : "", (long long)sizes[i]);
    return text.bytes;
}

static _Noreturn void fail_on_shape(Context *context, const ArrayShape *shape, const char *what, int64_t columns) {
    context_fail(context, WHORL_INVALID, "the formula takes %lld values, %s the last axes of an array of shape (%s)",
                 (long long)columns, what, sizes_text(context, shape->sizes, shape->rank));
}

static const WordShapes *shapes_of(const Terms *t, const Term *formula) {
    for (int i = 0; i < t->shapes.count; i++)
        if (t->shapes.items[i].term == formula) return &t->shapes.items[i];
    return NULL;
}

const Term *on_both_parts_in_shape(Terms *t, const Term *real) {
    const WordShapes *known = shapes_of(t, real);
    const Term *both = on_both_parts(t, real);
    if (known) PUSH(t->context, t->shapes, (WordShapes){both, known->in, known->out, known->operand});
    return both;
}

static bool ends_with(const ArrayShape *shape, struct WordShape end) {
    return shape->rank >= end.rank &&
           memcmp(shape->sizes + shape->rank - end.rank, end.sizes, end.rank * sizeof *end.sizes) == 0;
}

void check_operand_shape(const Terms *t, const Term *formula, const ArrayShape *given, const char *name) {
    const WordShapes *known = shapes_of(t, formula);
    if (!known || given->rank != known->operand.rank || ends_with(given, known->operand)) return;
    context_fail(t->context, WHORL_INVALID, "%s%s has the shape (%s), but the formula takes (%s)", SHOWN_PATH(name),
                 sizes_text(t->context, given->sizes, given->rank),
                 sizes_text(t->context, known->operand.sizes, given->rank));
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

/* False if it is no such word, or the array is flat and so is the result. */
static bool shape_by_word(const Terms *t, const Term *formula, const ArrayShape *in, ArrayShape *out) {
    const WordShapes *known = shapes_of(t, formula);
    if (!known || (in->rank == 1 && known->in.rank > 1)) return false;
    if (!ends_with(in, known->in))
        fail_on_shape(t->context, in,
                      formatted(t->context, "as (%s), which are other dimensions than",
                                sizes_text(t->context, known->in.sizes, known->in.rank)),
                      formula->columns);
    if (in->rank - known->in.rank + known->out.rank > MAX_ARRAY_RANK) return false;
    out->rank -= known->in.rank;
    for (int i = 0; i < known->out.rank; i++) out->sizes[out->rank++] = known->out.sizes[i];
    return true;
}

ArrayShape result_shape(const Terms *t, const Term *formula, const ArrayShape *in, int *batch_rank) {
    Context *context = t->context;
    int first = in->rank - 1;
    int64_t length = in->sizes[first];
    while (first > 0 && length > 0 && length < formula->columns)
        length = checked_product(context, length, in->sizes[--first]);
    if (length != formula->columns) fail_on_shape(context, in, "which is not the size of", formula->columns);
    ArrayShape out = *in;
    *batch_rank = first;
    if (shape_by_word(t, formula, in, &out) || shape_by_factors(context, formula, in, first, &out)) return out;
    out = *in;
    if (formula->rows == formula->columns) return out;
    out.rank = first + 1;
    out.sizes[first] = formula->rows;
    return out;
}
