#include "plan/wisdom.h"

#include "formula/syntax.h"
#include "rules/directives.h"
#include "search/recall.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* It never changes, so planners read it without the lock. The strings follow the entries. */
typedef struct {
    int references, count;
    WisdomEntry entries[];
} Edition;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Edition *_Atomic current;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(lock, unlock, unlock); }

static void release(void *holder) {
    Edition *edition = *(Edition **)holder;
    lock();
    bool is_last = edition && --edition->references == 0;
    unlock();
    if (is_last) free(edition);
}

/* Until the context ends. NULL if there is no wisdom. */
static Edition *hold(Context *context) {
    Edition **holder = context_owned(context, sizeof(Edition *), release);
    lock();
    *holder = current;
    if (*holder) (*holder)->references++;
    unlock();
    return *holder;
}

bool wisdom_exists(void) { return current != NULL; }

static Edition *new_edition(Context *context, WisdomEntries entries) {
    size_t bytes = sizeof(Edition) + (size_t)entries.count * sizeof(WisdomEntry), head = bytes;
    for (int i = 0; i < entries.count * WISDOM_FIELDS; i++)
        bytes += strlen(entries.items[i / WISDOM_FIELDS].field[i % WISDOM_FIELDS]) + 1;
    Edition *edition = malloc(bytes);
    if (!edition) context_fail(context, WHORL_NO_MEMORY, "out of memory: could not get %zu bytes for wisdom", bytes);
    *edition = (Edition){1, entries.count};
    char *next = (char *)edition + head;
    for (int i = 0; i < entries.count; i++) {
        edition->entries[i] = entries.items[i];
        for (int f = 0; f < WISDOM_FIELDS; f++) {
            edition->entries[i].field[f] = next;
            next = stpcpy(next, entries.items[i].field[f]) + 1;
        }
    }
    return edition;
}

/* Another thread may be importing too. */
static void add(Context *context, WisdomEntries added) {
    for (bool is_in = false; !is_in;) {
        Edition *old = hold(context);
        WisdomEntries all = {0};
        for (int i = 0; old && i < old->count; i++) PUSH(context, all, old->entries[i]);
        for (int i = 0; i < added.count; i++) wisdom_put(context, &all, added.items[i]);
        Edition *edition = new_edition(context, all);
        lock();
        is_in = current == old;
        if (is_in) current = edition;
        unlock();
        release(is_in ? &old : &edition);
    }
    whorl_cache_clear();
}

/* Also runs when the library is unloaded. */
__attribute__((destructor)) void whorl_wisdom_forget(void) {
    lock();
    Edition *old = current;
    current = NULL;
    unlock();
    release(&old);
    if (old) whorl_cache_clear();
}

static const double *result_of(Terms *t, const Request *request, const double *in) {
    double *out = NEW(t->context, double, 2 * request->formula->rows);
    pipeline_run_once(t, request, pipeline_rewrite(t, request).formula, in, out);
    return out;
}

/* Against the default plan on a random vector, on which two different matrices all but never agree. */
static void verify(Context *context, void *argument) {
    WisdomEntry *entry = argument;
    double tolerance =
        strcmp(entry->field[WISDOM_TYPE], "f32") == 0 ? 1e-5 : 1e-13; /* literals need only suit their type */
    Terms terms = {.context = context};
    const Term *problem = formula_parse(&terms, entry->field[WISDOM_PROBLEM]),
               *formula = formula_parse(&terms, entry->field[WISDOM_FORMULA]);
    Request request = contiguous_request(context, (Target){machine_current(context), sizeof(double)}, problem, false);
    if (!is_finished(formula) || formula->rows != problem->rows || formula->columns != problem->columns)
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

void wisdom_import(Context *context, const char *source, const char *text) {
    WisdomEntries entries = wisdom_parse(context, source, text);
    for (WisdomEntry *entry = entries.items; entry < entries.items + entries.count; entry++) {
        whorl_error error;
        if (context_run(verify, entry, &error))
            context_fail(context, error.status, "%s%s:%d: this entry is refused: %s", SHOWN_PATH(source), entry->line,
                         error.message);
    }
    add(context, entries);
}

static void import_text(Context *context, void *text) { wisdom_import(context, "wisdom", text); }

static void import_on_deep_stack(Context *context, void *text) {
    if (!text) context_fail(context, WHORL_INVALID, "the wisdom is NULL");
    context_run_deep(context, import_text, text);
}

whorl_status whorl_wisdom_import(const char *text, whorl_error *error) {
    return context_run(import_on_deep_stack, (void *)text, error);
}

static WisdomEntry key_of(const Request *request) {
    const Target *target = &request->target;
    return (WisdomEntry){{[WISDOM_TYPE] = target->real_bytes == sizeof(float) ? "f32" : "f64",
                          [WISDOM_PLACE] = request->arrays.in_place ? "yes" : "no",
                          [WISDOM_TARGET] = code_name(&target->machine),
                          [WISDOM_MACHINE] = target->machine.name + strspn(target->machine.name, " ")}};
}

static const char *on_one_line(Context *context, const Term *term) {
    Text text = text_create(context);
    formula_print(&text, term);
    for (char *c = text.bytes; (c = strchr(c, '\n')) != NULL;) *c = ' ';
    return text.bytes;
}

WisdomEntry wisdom_entry(Context *context, const Request *request, const Term *finished) {
    WisdomEntry entry = key_of(request);
    entry.field[WISDOM_PROBLEM] = on_one_line(context, request->formula);
    entry.field[WISDOM_FORMULA] = on_one_line(context, finished);
    return entry;
}

static bool has_part_as_wide(const Term *term, int64_t widest) {
    for (int64_t i = 0; has_children(term) && term->widest > widest && !is_finished(term) && i < term->count; i++)
        if (has_part_as_wide(term->child[i], widest)) return true;
    return term->widest == widest;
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

/* Puts in front of the list the entries that first differ from the request in that field. */
static const Recollection *with_entries(Terms *t, const Request *request, const Edition *edition, WisdomField differing,
                                        const Recollection *list) {
    const Target *target = &request->target;
    WisdomEntry key = key_of(request);
    for (const WisdomEntry *entry = edition->entries; entry < edition->entries + edition->count; entry++) {
        if (first_difference(entry, &key, WISDOM_TYPE) != differing ||
            !has_part_as_wide(request->formula, entry->widest))
            continue;
        const Term *problem = formula_parse(t, entry->field[WISDOM_PROBLEM]),
                   *solution = formula_parse(t, entry->field[WISDOM_FORMULA]);
        Recollection known = {follow_directives(t, problem, target, request->threads, request->is_printed),
                              follow_directives(t, solution, target, request->threads, request->is_printed), list};
        known.solution = to_stand_for(t, known.problem, known.solution);
        if (is_finished(known.solution) && known.solution->threads == known.problem->threads)
            list = COPY(t->context, Recollection, &known, 1);
    }
    return list;
}

const Recollection *wisdom_for(Terms *t, const Request *request) {
    /* Wisdom knows nothing of a memory limit, or of which kernels have codelets. */
    bool applies = wisdom_exists() && !request->memory_limit && !request->target.machine.catalogue;
    const Edition *edition = applies ? hold(t->context) : NULL;
    if (!edition) return NULL;
    /* C is seldom printed where it will run, so it falls back on other machines' entries. */
    const Recollection *foreign = request->is_printed ? with_entries(t, request, edition, WISDOM_MACHINE, NULL) : NULL;
    return with_entries(t, request, edition, WISDOM_FORMULA, foreign);
}
