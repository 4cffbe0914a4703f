/* Terms with children: the three operators and the tags. */
#include "formula/term.h"

#include "base/integers.h"

#include <stdlib.h>

enum { ANY_MOVE = IS_SELECTION | IS_DIAGONAL | IS_MOVE | IS_SCATTERABLE };

/* A draft with the traits that all its children have. */
static Term combined(TermKind kind, const Term *const *children, int64_t count) {
    Term draft = {.kind = kind, .traits = ~0U, .count = count, .child = children};
    for (int64_t i = 0; i < count; i++) draft.traits &= children[i]->traits;
    draft.rows = children[0]->rows;
    draft.columns = children[count - 1]->columns;
    return draft;
}

const Term *inverse(Terms *t, const Term *permutation) {
    if (!term_is(permutation, IS_SELECTION | IS_SCATTERABLE) || permutation->rows != permutation->columns)
        context_fail(t->context, WHORL_INVALID, "inverse(P): P must be a permutation");
    return term_intern(t, combined(TERM_INVERSE, &permutation, 1));
}

const Term *table(Terms *t, const Term *body) {
    Term draft = combined(TERM_TABLE, &body, 1);
    draft.traits = (body->traits & IS_BROKEN_DOWN) | IS_PLACED | IS_PASS_FREE | (ANY_MOVE & ~IS_SELECTION);
    draft.columns = draft.rows;
    return term_intern(t, draft);
}

const Term *compact(Terms *t, const Term *diagonal) {
    if (!term_is(diagonal, IS_DIAGONAL)) context_fail(t->context, WHORL_INVALID, "compact(D): D must be diagonal");
    return term_is(diagonal, IS_SELECTION) ? diagonal : term_intern(t, combined(TERM_COMPACT, &diagonal, 1));
}

const Term *kernel(Terms *t, const Term *body) {
    Term draft = combined(TERM_KERNEL, &body, 1);
    draft.traits = (body->traits & IS_BROKEN_DOWN) | IS_PLACED;
    return term_intern(t, draft);
}

const Term *vec(Terms *t, int64_t nu, const Term *body) {
    lanes(t, 2, nu); /* checks the width */
    Term draft = combined(TERM_VEC, &body, 1);
    draft.traits &= IS_PASS_FREE;
    draft.param[0] = nu;
    return term_intern(t, draft);
}

void check_factors_match(Terms *t, const Term *left, const Term *right) {
    if (left->columns != right->rows)
        context_fail(t->context, WHORL_INVALID,
                     "mismatched factors: the left one takes %lld values, but the right one gives %lld",
                     (long long)left->columns, (long long)right->rows);
}

const Term *product(Terms *t, const Term *const *factors, int64_t count) {
    int64_t identities = 0;
    for (int64_t i = 0; i < count; i++) {
        if (i > 0) check_factors_match(t, factors[i - 1], factors[i]);
        identities += factors[i]->kind == TERM_IDENTITY;
    }
    if (count == 1 || identities == count) return factors[0];
    if (identities == 0) return term_intern(t, combined(TERM_PRODUCT, factors, count));
    const Term **kept = NEW(t->context, const Term *, count - identities);
    for (int64_t i = 0, k = 0; i < count; i++)
        if (factors[i]->kind != TERM_IDENTITY) kept[k++] = factors[i];
    return product(t, kept, count - identities);
}

const Term *kron(Terms *t, const Term *left, const Term *right) {
    int64_t rows = checked_product(t->context, left->rows, right->rows);
    if (left->kind == TERM_IDENTITY && right->kind == TERM_IDENTITY) return identity(t, rows);
    if (left->kind == TERM_IDENTITY && left->rows == 1) return right;
    if (right->kind == TERM_IDENTITY && right->rows == 1) return left;
    const Term *children[] = {left, right};
    Term draft = combined(TERM_KRONECKER, children, 2);
    draft.rows = rows;
    draft.columns = checked_product(t->context, left->columns, right->columns);
    return term_intern(t, draft);
}

const Term *direct_sum(Terms *t, const Term *const *parts, int64_t count) {
    if (count == 1) return parts[0];
    Term draft = combined(TERM_DIRECT_SUM, parts, count);
    draft.rows = draft.columns = 0;
    for (int64_t i = 0; i < count; i++) {
        draft.rows = checked_sum(t->context, draft.rows, parts[i]->rows);
        draft.columns = checked_sum(t->context, draft.columns, parts[i]->columns);
    }
    /* One gather cannot both permute one part and scale another. */
    if (!(draft.traits & (IS_SELECTION | IS_DIAGONAL))) draft.traits &= ~ANY_MOVE;
    return term_intern(t, draft);
}

const Term *with_children(Terms *t, const Term *term, const Term *const *children) {
    switch (term->kind) {
    case TERM_INVERSE: return inverse(t, children[0]);
    case TERM_TABLE: return table(t, children[0]);
    case TERM_COMPACT: return compact(t, children[0]);
    case TERM_KERNEL: return kernel(t, children[0]);
    case TERM_VEC: return vec(t, term->param[0], children[0]);
    case TERM_PRODUCT: return product(t, children, term->count);
    case TERM_KRONECKER: return kron(t, children[0], children[1]);
    case TERM_DIRECT_SUM: return direct_sum(t, children, term->count);
    default: return term;
    }
}

const Term *kron_as_product(Terms *t, const Term *term) {
    const Term *a = term->child[0], *b = term->child[1];
    return PRODUCT(t, kron(t, a, identity(t, b->rows)), kron(t, identity(t, a->columns), b));
}

void append_factors(Terms *t, const Term *term, TermList *factors) {
    if (term->kind != TERM_PRODUCT) {
        PUSH(t->context, *factors, term);
        return;
    }
    for (int64_t i = term->count - 1; i >= 0; i--) append_factors(t, term->child[i], factors);
}
