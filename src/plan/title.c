#include "plan/title.h"

#include "formula/atoms.h"
#include "formula/syntax.h"

static void print_axes(Text *text, const Problem *problem) {
    const char *separator = "";
    for (const Dimension *d = problem->dimensions; d < problem->dimensions + problem_axes(problem); d++) {
        if (d->n == 1 && d < problem->dimensions + problem->batch_rank) continue;
        text_print(text, "%s%s(%lld)", separator, d->kind == WHORL_COPY ? "I" : spelling_of((TermKind)d->kind)->name,
                   (long long)d->n);
        separator = " x ";
    }
}

const char *plan_title(Context *context, const Problem *problem, const Request *request, int threads) {
    enum { LEVELS_SHOWN = 3 };
    Text text = text_create(context);
    text_print(&text, "%s ", request->target.real_bytes == sizeof(float) ? "f32" : "f64");
    if (!problem || (problem->has_formula && request->formula))
        formula_print_outline(&text, request->formula, LEVELS_SHOWN);
    else
        print_axes(&text, problem);
    text_print(&text, ", %s", layouts_text(context, request->arrays.in, request->arrays.out));
    if (request->arrays.in_place) text_print(&text, ", in place");
    if (threads > 1) text_print(&text, ", %d threads", threads);
    return text.bytes;
}
