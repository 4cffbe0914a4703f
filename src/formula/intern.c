/* Hash-consing, and the limits on a formula's depth and size. */
#include "formula/term.h"

#include "base/integers.h"

#include <string.h>

static bool has_numbers(const Term *term) { return term->kind == TERM_DIAGONAL || term->kind == TERM_MATRIX; }

static size_t item_bytes(const Term *term) {
    return has_numbers(term) ? sizeof(Number) : has_children(term) ? sizeof(Term *) : sizeof(int64_t);
}

/* The products do not wait for each other. */
static uint64_t hash_of_head(TermKind kind, const int64_t *param) {
    const uint64_t *p = (const uint64_t *)param;
    return hash_mix(kind, p[0]) + 3 * hash_mix(1, p[1]) + 5 * hash_mix(2, p[2]) + 7 * hash_mix(3, p[3]);
}

static uint64_t hash_with_children(uint64_t hash, const Term *const *children, int64_t count) {
    for (int64_t i = 0; i < count; i++) hash = hash_mix(hash, (uintptr_t)children[i]);
    return hash;
}

static uint64_t hash_of(const Term *term) {
    uint64_t hash = hash_of_head(term->kind, term->param);
    if (has_children(term)) return hash_with_children(hash, term->child, term->count);
    if (!has_numbers(term)) return hash_bytes(hash, term->indices, (size_t)term->count * item_bytes(term));
    for (int64_t i = 0; i < term->count; i++) hash = hash_mix(hash, number_hash(&term->numbers[i]));
    return hash;
}

const Term *known_atom(const Terms *t, TermKind kind, const int64_t *p) {
    const Term *known = map_find(&t->interned, hash_of_head(kind, p));
    bool is_same = known && known->kind == kind;
    for (int i = 0; i < MAX_PARAMETERS && is_same; i++) is_same = known->param[i] == p[i];
    return is_same ? known : NULL;
}

const Term *known_operator(const Terms *t, TermKind kind, const Term *const *children, int64_t count) {
    const Term *known =
        map_find(&t->interned, hash_with_children(hash_of_head(kind, (int64_t[MAX_PARAMETERS]){0}), children, count));
    bool is_same = known && known->kind == kind && known->count == count;
    for (int64_t i = 0; i < count && is_same; i++) is_same = known->child[i] == children[i];
    return is_same ? known : NULL;
}

static bool same(const Term *a, const Term *b) {
    if (a->kind != b->kind || a->rows != b->rows || a->count != b->count) return false;
    if (memcmp(a->param, b->param, sizeof a->param) != 0) return false;
    if (!has_numbers(a)) return a->count == 0 || memcmp(a->indices, b->indices, (size_t)a->count * item_bytes(a)) == 0;
    for (int64_t i = 0; i < a->count; i++)
        if (!number_equal(&a->numbers[i], &b->numbers[i])) return false;
    return true;
}

static void add_second_array(Terms *t, Term *term, const Term *child) {
    SecondArray second = child->second;
    if (term->kind == TERM_KRONECKER && term->child[0]->kind == TERM_EACH)
        second.length = checked_product(t->context, second.length, term->child[0]->rows);
    if (term->second.length && (term->second.length != second.length || term->second.is_real != second.is_real))
        context_fail(t->context, WHORL_INVALID, "the second array is taken both as %lld %s and as %lld %s values",
                     (long long)term->second.length, term->second.is_real ? "real" : "complex",
                     (long long)second.length, second.is_real ? "real" : "complex");
    term->second = second;
}

static void summarise_children(Terms *t, Term *term) {
    term->leaves = 0;
    for (int64_t i = 0; i < term->count; i++) {
        const Term *child = term->child[i];
        term->depth = (int)max64(term->depth, child->depth + 1);
        term->leaves += child->leaves;
        if (term->leaves > MAX_TERM_LEAVES)
            context_fail(t->context, WHORL_TOO_LARGE, "the formula has more than %d terms when written out",
                         MAX_TERM_LEAVES);
        term->has_imports |= child->has_imports;
        term->has_directives |= child->has_directives;
        term->has_data |= child->has_data;
        term->has_state |= child->has_state;
        term->has_squares |= child->has_squares;
        term->calls_blas |= child->calls_blas;
        if (child->second.length && term->kind != TERM_WITH) add_second_array(t, term, child);
        if (term->has_state && term->second.length)
            context_fail(t->context, WHORL_INVALID, "a formula cannot have both a state and a second array");
        if (!runs_with_data(term, i)) continue;
        term->lanes = (int)max64(term->lanes, child->lanes);
        term->widest = max64(term->widest, child->widest);
        if (term->kind != TERM_KERNEL) term->threads = (int)max64(term->threads, child->threads);
    }
    if (term->kind == TERM_KRONECKER)
        term->widest = checked_product(t->context, term->child[0]->widest, term->child[1]->widest);
    if (term->depth > MAX_TERM_DEPTH)
        context_fail(t->context, WHORL_TOO_LARGE, "the formula is nested more than %d deep", MAX_TERM_DEPTH);
}

const Term *term_intern(Terms *t, Term draft) {
    void **place = map_place(t->context, &t->interned, hash_of(&draft));
    for (const Term *known = *place; known; known = known->same_hash)
        if (same(known, &draft)) return known;

    Term *term = COPY(t->context, Term, &draft, 1);
    term->indices = arena_copy(t->context, draft.indices, draft.count, item_bytes(term));
    term->id = t->count++;
    term->depth = term->leaves = 1;
    term->widest = max64(term->rows, term->columns);
    if (has_children(term)) summarise_children(t, term);
    term->same_hash = *place;
    *place = term;
    return term;
}

const Term *reinterned(Terms *t, const Term *term) {
    Term draft = *term;
    if (term->kind == TERM_KRONECKER) draft.second = (SecondArray){0};
    if (!has_children(term)) return term_intern(t, draft);
    const Term **children = NEW(t->context, const Term *, term->count);
    for (int64_t i = 0; i < term->count; i++) children[i] = reinterned(t, term->child[i]);
    draft.child = children;
    return term_intern(t, draft);
}
