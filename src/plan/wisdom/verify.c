#include "plan/wisdom/verify.h"

#include "formula/operands.h"
#include "formula/syntax.h"
#include "plan/pipeline.h"
#include "plan/wisdom/store.h"

#include <math.h>
#include <stdlib.h>

static const double *result_of(Terms *t, const Request *request, const double *in) {
    double *out = NEW(t->context, double, 2 * request->formula->rows);
    pipeline_run_once(t, request, pipeline_rewrite(t, request).formula, in,
                      sample_second(t->context, request->formula, sizeof(double)), out);
    return out;
}

/* Against the default plan on a random vector, on which two different matrices all but never agree. */
static void verify(Context *context, void *argument) {
    WisdomEntry *entry = argument;
    double tolerance =
        wisdom_choice(entry, WISDOM_TYPE) == WHORL_F32 ? 1e-5 : 1e-13; /* literals need only suit their type */
    Terms terms = {.context = context};
    const Term *problem = formula_parse(&terms, entry->field[WISDOM_PROBLEM]),
               *formula = formula_parse(&terms, entry->field[WISDOM_FORMULA]);
    Request request = contiguous_request(context, (Target){machine_current(context), sizeof(double)}, problem, false);
    if (!is_finished(formula) || formula->rows != problem->rows || formula->columns != problem->columns ||
        formula->second.length != problem->second.length)
        context_fail(context, WHORL_INVALID, "its formula is not a finished one of the problem's size");
    double *in = NEW(context, double, 2 * problem->columns), wrong = 0, whole = 0;
    unsigned short state[3] = {1, 2, 3};
    for (int64_t i = 0; i < 2 * problem->columns; i++) in[i] = erand48(state) - 0.5;
    const double *expected = result_of(&terms, &request, in);
    request.formula = formula;
    const double *found = result_of(&terms, &request, in);
    for (int64_t i = 0; i < 2 * problem->rows; i++) {
        wrong += (found[i] - expected[i]) * (found[i] - expected[i]);
        whole += expected[i] * expected[i];
    }
    if (!(sqrt(wrong) <= tolerance * sqrt(whole)))
        context_fail(context, WHORL_INVALID, "its formula is another matrix than its problem");
    entry->widest = problem->widest;
}

typedef struct {
    const char *source;
    WisdomEntries entries;
} Import;

static void verify_all(Context *context, void *argument) {
    const Import *import = argument;
    context_use_default_arithmetic(context);
    for (WisdomEntry *entry = import->entries.items; entry < import->entries.items + import->entries.count; entry++) {
        whorl_error error;
        if (*entry->field[WISDOM_FORMULA] && !is_for_ranks(entry) && context_run(verify, entry, &error))
            context_fail(context, error.status, "%s%s:%d: this entry is refused: %s", SHOWN_PATH(import->source),
                         entry->line, error.message);
    }
}

void wisdom_import(Context *context, const char *source, WisdomEntries entries) {
    Import import = {source};
    for (int i = 0; i < entries.count; i++)
        if (store_would_take(&entries.items[i])) PUSH(context, import.entries, entries.items[i]);
    if (import.entries.count == 0) return; /* some programs import before every plan */
    if (has_formulas(import.entries)) context_run_deep(context, verify_all, &import);
    store_add(context, import.entries);
    whorl_cache_clear();
}
