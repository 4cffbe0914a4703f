#include "plan/wisdom/use.h"

#include "base/q15.h"
#include "formula/syntax.h"
#include "plan/wisdom/store.h"
#include "rules/directives.h"
#include "search/recall.h"

#include <string.h>

/* Its parentheses need not match, as the format's must. */
const char *wisdom_machine_name(Context *context, const Machine *machine) {
    char *name = COPY(context, char, machine->name, sizeof machine->name);
    for (char *c = name; (c = strpbrk(c, "()")) != NULL;) *c = *c == '(' ? '[' : ']';
    return wisdom_value(context, name);
}

static const char *formula_value(Context *context, const Term *term) {
    Text text = text_create(context);
    if (term) formula_print(&text, term);
    return wisdom_value(context, text.bytes);
}

static WisdomEntry entry_for(Context *context, const Request *request, const char *layout, whorl_effort effort,
                             const Term *finished) {
    const Target *target = &request->target;
    return (WisdomEntry){{[WISDOM_TYPE] = type_name(target->real_bytes),
                          [WISDOM_PLACE] = wisdom_word(WISDOM_PLACE, request->arrays.in_place),
                          [WISDOM_TARGET] = code_name(&target->machine),
                          [WISDOM_MACHINE] = wisdom_machine_name(context, &target->machine),
                          [WISDOM_LAYOUT] = layout,
                          [WISDOM_PROBLEM] = formula_value(context, request->formula),
                          [WISDOM_EFFORT] = wisdom_word(WISDOM_EFFORT, (int)effort),
                          [WISDOM_FORMULA] = formula_value(context, finished)},
                         .widest = request->formula->widest};
}

static WisdomEntry entry_with_layout(Context *context, const Request *request, const Term *finished) {
    const char *layout =
        request->constraints ? request->constraints : layouts_text(context, request->arrays.in, request->arrays.out);
    return entry_for(context, request, layout, request->effort, finished);
}

WisdomEntry wisdom_for_any_layout(Context *context, const Request *request, const Term *finished) {
    return entry_for(context, request, "", WHORL_PATIENT, finished);
}

/* Wisdom knows nothing of a memory limit, or of which kernels have codelets. */
static bool has_use_for_wisdom(const Request *request) {
    return request->formula && !request->memory_limit && !request->target.machine.catalogue;
}

void wisdom_learn(Context *context, const Request *request, const Compilation *compiled) {
    if (!has_use_for_wisdom(request)) return;
    WisdomEntry entry = entry_with_layout(context, request, compiled->tuned);
    store_add(context, (WisdomEntries){&entry, 1});
}

static bool has_part_as_wide(const Term *term, int64_t widest) {
    for (int64_t i = 0; has_children(term) && term->widest > widest && !is_finished(term) && i < term->count; i++)
        if (has_part_as_wide(term->child[i], widest)) return true;
    return term->widest == widest;
}

typedef struct {
    const Request *request;
    WisdomEntry key;
    bool wants_other_machines;
} Query;

static bool applies(const WisdomEntry *entry, const void *data) {
    const Query *query = data;
    const Request *request = query->request;
    bool is_for_any_layout = !*entry->field[WISDOM_LAYOUT];
    if (is_for_any_layout && !has_part_as_wide(request->formula, entry->widest)) return false;
    for (int f = is_for_any_layout ? WISDOM_MACHINE : WISDOM_PROBLEM; f >= 0; f--) {
        bool is_same = strcmp(entry->field[f], query->key.field[f]) == 0;
        if (is_same == (f == WISDOM_MACHINE && query->wants_other_machines)) return false;
    }
    return wisdom_choice(entry, WISDOM_EFFORT) >= (int)request->effort;
}

WisdomEntries wisdom_find(Context *context, const Request *request) {
    if (!has_use_for_wisdom(request) || store_is_empty()) return (WisdomEntries){0};
    Query query = {request, entry_with_layout(context, request, NULL), true};
    /* C is seldom printed where it will run, so it falls back on other machines' entries. */
    WisdomEntries found = request->is_printed ? store_select(context, applies, &query) : (WisdomEntries){0};
    query.wants_other_machines = false;
    WisdomEntries own = store_select(context, applies, &query);
    for (int i = 0; i < own.count; i++) PUSH(context, found, own.items[i]);
    return found;
}

static const Term *without_threads(Terms *t, const Term *term) {
    if (!term->threads) return term;
    const Term **children = NEW(t->context, const Term *, term->count);
    for (int64_t i = 0; i < term->count; i++) children[i] = without_threads(t, term->child[i]);
    return term->kind == TERM_PAR ? children[0] : with_children(t, term, children);
}

/* A solution was verified between the problem's arrays, which may be real. As a part, its neighbours may not be. */
static const Term *to_stand_for(Terms *t, const Term *problem, const Term *solution) {
    if (term_is(problem, TAKES_REAL) && !term_is(solution, TAKES_REAL))
        solution = PRODUCT(t, solution, ATOM(t, TERM_REAL, problem->columns));
    if (term_is(problem, GIVES_REAL) && !term_is(solution, GIVES_REAL))
        solution = PRODUCT(t, ATOM(t, TERM_REAL, problem->rows), solution);
    return problem->threads ? solution : without_threads(t, solution);
}

static const Term *term_of(Terms *t, const Request *request, const char *text) {
    return follow_directives(t, formula_parse(t, text), &request->target, request->threads, request->is_printed);
}

/* Puts it in front of the request's wisdom. Returns whether it is for the whole formula. */
static bool recollect(Terms *t, Request *request, const WisdomEntry *entry) {
    const Term *problem = term_of(t, request, entry->field[WISDOM_PROBLEM]),
               *solution = to_stand_for(t, problem, term_of(t, request, entry->field[WISDOM_FORMULA]));
    if (is_for_ranks(entry)) return false;
    if (!is_finished(solution) || solution->threads != problem->threads) return false;
    request->wisdom = COPY(t->context, Recollection, (&(Recollection){problem, solution, request->wisdom}), 1);
    return problem == follow_directives(t, request->formula, &request->target, request->threads, request->is_printed);
}

bool wisdom_apply(Terms *t, Request *request, WisdomEntries found) {
    bool is_settled = false;
    for (const WisdomEntry *entry = found.items; entry < found.items + found.count; entry++)
        is_settled |= !*entry->field[WISDOM_FORMULA] || recollect(t, request, entry);
    if (is_settled) request->effort = WHORL_ESTIMATE;
    return is_settled;
}

void wisdom_consult(Terms *t, Request *request) { wisdom_apply(t, request, wisdom_find(t->context, request)); }
