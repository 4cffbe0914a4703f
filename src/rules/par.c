/* The par tag on a finished formula. It is discharged by I(m) ⊗ A and A ⊗ I(m), whose copies are dealt out. */
#include "rules/rule.h"

static bool is_tagged(const Term *term, const Setting *setting) {
    return term->kind == TERM_PAR && !setting->in_kernel;
}

static void if_several_parts(const Term *term, const Setting *setting, Choices *choices) {
    if (!is_tagged(term, setting) || term_is(term->child[0], IS_MOVE)) return;
    if (term->child[0]->kind == TERM_PRODUCT || term->child[0]->kind == TERM_DIRECT_SUM) offer(choices, 0, 0);
}

/* par(A·B) = par(A)·par(B), with a barrier between them, and the same for a direct sum. Moves join their neighbours. */
static const Term *each_part(Terms *t, const Term *term, const Setting *setting, Choice unused) {
    const Term *whole = term->child[0], **parts = NEW(t->context, const Term *, whole->count);
    for (int64_t i = 0; i < whole->count; i++)
        parts[i] = term_is(whole->child[i], IS_MOVE) ? whole->child[i] : par(t, term->param[0], whole->child[i]);
    return with_children(t, whole, parts);
}

const Rule par_parts = {"par-parts", SUBJECT_ANY, if_several_parts, each_part};

static void if_copies_have_loops(const Term *term, const Setting *setting, Choices *choices) {
    const Term *body = is_tagged(term, setting) ? as_repeated(term->child[0]).body : NULL;
    if (body && body->kind != TERM_KERNEL && !term_is(body, IS_MOVE)) offer(choices, 0, 0);
}

/* par(I(m) ⊗ A) = I(m) ⊗ par(A): one copy or panel at a time, each spread over all threads */
static const Term *within_each_copy(Terms *t, const Term *term, const Setting *setting, Choice unused) {
    Repeated repeated = as_repeated(term->child[0]);
    const Term *body = par(t, term->param[0], repeated.body);
    return repeated.in_front ? kron(t, repeated.copies, body) : kron(t, body, repeated.copies);
}

const Rule par_inside = {"par-inside", SUBJECT_ANY, if_copies_have_loops, within_each_copy};
