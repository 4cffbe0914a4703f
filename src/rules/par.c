/* The par tag on a finished formula. It is discharged by I(m) ⊗ A and A ⊗ I(m), whose copies are dealt out. */
#include "rules/rule.h"

/* With this many trips for each thread, one more or less hardly counts. */
enum { FEW_EACH = 8 };

static bool is_tagged(const Term *term, const Setting *setting) {
    return term->kind == TERM_PAR && !setting->in_kernel;
}

static void if_several_parts(const Term *term, const Setting *setting, Choices *choices) {
    if (is_tagged(term, setting) && !is_dealt_whole(term->child[0])) offer(choices, 0, 0);
}

/* par(A·B) = par(A)·par(B), with a barrier between them, and the same for a direct sum. Moves join their neighbours. */
static const Term *each_part(Terms *t, const Term *term, const Setting *setting, Choice unused) {
    const Term *whole = term->child[0], **parts = NEW(t->context, const Term *, whole->count);
    for (int64_t i = 0; i < whole->count; i++)
        parts[i] = term_is(whole->child[i], IS_MOVE) ? whole->child[i] : par(t, term->param[0], whole->child[i]);
    return with_children(t, whole, parts);
}

const Rule par_parts = {"par-parts", SUBJECT_ANY, if_several_parts, each_part};

/* Where the copies are few, or so large that the last cache cannot hold one for each thread. */
static void if_copies_have_loops(const Term *term, const Setting *setting, Choices *choices) {
    Repeated repeated = is_tagged(term, setting) ? as_repeated(term->child[0]) : (Repeated){0};
    if (!repeated.body || repeated.body->kind == TERM_KERNEL || term_is(repeated.body, IS_MOVE)) return;
    const Machine *machine = &setting->target->machine;
    int64_t threads = term->param[0],
            trips = repeated.copies->rows / (repeated.copies->lanes ? repeated.copies->param[2] : 1);
    int64_t share = max64(machine->cache[2].bytes / threads, 2 * machine->cache[1].bytes);
    if (trips < FEW_EACH * threads || data_bytes(repeated.body, setting->target) > share) offer(choices, 0, 0);
}

/* par(I(m) ⊗ A) = I(m) ⊗ par(A): one copy or panel at a time, each spread over all threads */
static const Term *within_each_copy(Terms *t, const Term *term, const Setting *setting, Choice unused) {
    Repeated repeated = as_repeated(term->child[0]);
    const Term *body = par(t, term->param[0], repeated.body);
    return repeated.in_front ? kron(t, repeated.copies, body) : kron(t, body, repeated.copies);
}

const Rule par_inside = {"par-inside", SUBJECT_ANY, if_copies_have_loops, within_each_copy};

/* Only until they go round, since narrow packets are slow. A rest would be another kernel, whose constants could round
 * differently. */
static void if_panels_halve(const Term *term, const Setting *setting, Choices *choices) {

    Repeated columns = is_tagged(term, setting) ? as_repeated(term->child[0]) : (Repeated){0};
    if (!columns.body || columns.in_front || !has_panels(columns.copies)) return;
    int64_t count = columns.copies->rows, few = FEW_EACH * term->param[0];
    for (int64_t width = columns.copies->param[2];
         count % width == 0 && width % (2 * (int64_t)columns.copies->lanes) == 0 && count / width < few &&
         count / width % term->param[0] != 0;
         width /= 2)
        offer(choices, width / 2, 0);
}

/* More panels, to go round the threads. */
static const Term *narrower_panels(Terms *t, const Term *term, const Setting *setting, Choice width) {
    const Term *body = term->child[0]->child[0], *columns = term->child[0]->child[1];
    return par(t, term->param[0], kron(t, body, ATOM(t, TERM_LANES, columns->rows, columns->lanes, width.value)));
}

const Rule par_narrower = {"par-narrower", SUBJECT_ANY, if_panels_halve, narrower_panels};
