#include "cli/out_of_core/panel_problem.h"

#include "formula/syntax.h"
#include "rules/stream/trips.h"

#include <string.h>

/* The innermost of the axes that make up the formula's vector. */
static int last_formula_axis(const Trip *trip) { return trip->axis + (trip->work == WORK_DIGIT); }

static const char *formula_of(Context *context, const Trip *trip, const Panel *panel) {
    if (trip->work == WORK_FORMULA) return trip->common.formula;
    Terms terms = {.context = context}, *t = &terms;
    const TripAxis *rows = &trip->axes[trip->axis];
    int last = last_formula_axis(trip);
    Columns columns = {panel->first[last], panel->extent[IN][last], trip->axes[last].size[IN]};
    const Term *term = trip->work == WORK_DIGIT ? later_trip(t, (TermKind)rows->kind, rows->n, columns)
                                                : weights_part(t, &trip->weights, columns.first, columns.count);
    Text text = text_create(context);
    formula_print(&text, trip->is_real[OUT] ? PRODUCT(t, ATOM(t, TERM_REAL, term->rows), term) : term);
    return text.bytes;
}

whorl_problem panel_problem(Context *context, const Trip *trip, const Panel *panel) {
    int64_t in[MAX_TRIP_AXES], out[MAX_TRIP_AXES];
    trip_strides(trip, IN, panel->extent[IN], in);
    trip_strides(trip, OUT, panel->extent[OUT], out);
    whorl_problem p = trip->common;
    p.input = trip->is_real[IN] ? WHORL_REAL : WHORL_COMPLEX;
    p.destroy_input = p.exact_strides = true;
    if (trip->work != WORK_KINDS) {
        p.formula = formula_of(context, trip, panel);
        p.in_stride[0] = in[last_formula_axis(trip)];
        p.out_stride[0] = out[last_formula_axis(trip)];
    }
    for (int i = 0; i < trip->rank; i++) {
        const TripAxis *axis = &trip->axes[i];
        bool is_in_formula = p.formula && i >= trip->axis && i <= last_formula_axis(trip);
        bool is_idle = !axis->whole[IN] && panel->extent[IN][i] == 1;
        if (is_in_formula || (is_idle && i > 0)) continue; /* a problem needs one axis */
        int next = p.formula ? p.batch_rank++ : p.rank++;
        if (next == WHORL_MAX_RANK) context_fail(context, WHORL_TOO_LARGE, "a panel has more than %d axes", next);
        (p.formula ? p.in_distance : p.in_stride)[next] = in[i];
        (p.formula ? p.out_distance : p.out_stride)[next] = out[i];
        (p.formula ? p.batch : p.n)[next] = axis->whole[IN] ? axis->n : panel->extent[IN][i];
        if (p.formula) continue;
        p.kinds[next] = axis->kind;
        p.in_n[next] = panel->extent[IN][i];
        p.out_n[next] = panel->extent[OUT][i];
        p.shift_in[next] = axis->shift[IN];
        p.shift_out[next] = axis->shift[OUT];
    }
    return p;
}

bool panels_share_plan(const Trip *trip, const Panel *a, const Panel *b) {
    int last = last_formula_axis(trip);
    return memcmp(a->extent, b->extent, sizeof a->extent) == 0 &&
           (trip->work == WORK_KINDS || a->first[last] == b->first[last]);
}
