/* Terms with children: the three operators and the tags. */
#include "formula/filters.h"
#include "formula/operands.h"

#include "base/integers.h"

#include <stdlib.h>
#include <string.h>

enum { ANY_MOVE = IS_SELECTION | IS_DIAGONAL | IS_MOVE | IS_SCATTERABLE | IS_DIGITWISE | IS_PIECEWISE };

enum { FIELDS = IS_LINEAR | KEEPS_REAL | TAKES_REAL | GIVES_REAL };

/* A draft with the traits that all its children have. */
static Term combined(TermKind kind, const Term *const *children, int64_t count) {
    Term draft = {.kind = kind, .traits = ~0U, .count = count, .child = children};
    for (int64_t i = 0; i < count; i++) draft.traits &= children[i]->traits;
    draft.rows = children[0]->rows;
    draft.columns = children[count - 1]->columns;
    return draft;
}

/* For children that apply one after the other, from the last. */
static Term composed(TermKind kind, const Term *const *children, int64_t count) {
    Term draft = combined(kind, children, count);
    bool gives_real = false, takes_real = false;
    for (int64_t i = 0; i < count; i++) {
        gives_real = result_is_real(children[count - 1 - i], gives_real);
        takes_real = term_is(children[i], TAKES_REAL) || (takes_real && term_is(children[i], KEEPS_REAL));
    }
    draft.traits |=
        (gives_real ? GIVES_REAL : 0) | (takes_real ? TAKES_REAL : 0) | (gives_real && takes_real ? KEEPS_REAL : 0);
    return draft;
}

const Term *inverse(Terms *t, const Term *selection) {
    if (!term_is(selection, IS_SELECTION) || selection->rows < selection->columns)
        context_fail(t->context, WHORL_INVALID,
                     "inverse(P): P must be a permutation, or a selection that reads all its input");
    if (term_is(selection, IS_DIGITWISE)) return transposed(t, selection);
    Term draft = combined(TERM_INVERSE, &selection, 1);
    draft.traits = (draft.traits | IS_SCATTERABLE) & ~(unsigned)(IS_DIGITWISE | IS_DIAGONAL);
    draft.rows = selection->columns;
    draft.columns = selection->rows;
    return term_intern(t, draft);
}

const Term *table(Terms *t, const Term *body) {
    if (takes_third_pointer(body))
        context_fail(t->context, WHORL_INVALID,
                     "table(A) is computed while planning, so A can have no state and no second array");
    Term draft = combined(TERM_TABLE, &body, 1);
    draft.traits = (body->traits & IS_BROKEN_DOWN) | IS_PLACED | IS_PASS_FREE | IS_LINEAR | IS_DIAGONAL | IS_MOVE |
                   IS_SCATTERABLE | IS_PIECEWISE;
    if (result_is_real(body, true)) draft.traits |= KEEPS_REAL;
    draft.columns = draft.rows;
    return term_intern(t, draft);
}

const Term *compact(Terms *t, const Term *diagonal) {
    if (!term_is(diagonal, IS_DIAGONAL)) context_fail(t->context, WHORL_INVALID, "compact(D): D must be diagonal");
    return term_is(diagonal, IS_SELECTION) || diagonal->second.length
               ? diagonal
               : term_intern(t, combined(TERM_COMPACT, &diagonal, 1));
}

const Term *imported(Terms *t, const char *name, size_t length, const Term *meaning) {
    if (length > MAX_IMPORTED_NAME)
        context_fail(t->context, WHORL_INVALID, "an imported function's name has at most %d characters",
                     MAX_IMPORTED_NAME);
    if (takes_third_pointer(meaning))
        context_fail(t->context, WHORL_INVALID, "an imported function has no state and no second array");
    Term draft = combined(TERM_IMPORT, &meaning, 1);
    draft.traits = (meaning->traits & FIELDS) | IS_BROKEN_DOWN | IS_PLACED;
    draft.has_imports = true;
    memcpy(draft.param, name, length);
    return term_intern(t, draft);
}

const Term *kernel(Terms *t, const Term *body) {
    if (body->has_imports)
        context_fail(t->context, WHORL_INVALID, "kernel(A): an imported function cannot be unrolled");
    if (takes_third_pointer(body))
        context_fail(t->context, WHORL_INVALID, "kernel(A): A can have no state and no second array");
    const Term *known = known_operator(t, TERM_KERNEL, &body, 1);
    if (known) return known;
    Term draft = combined(TERM_KERNEL, &body, 1);
    draft.traits = (body->traits & (IS_BROKEN_DOWN | FIELDS)) | IS_PLACED;
    return term_intern(t, draft);
}

const Term *par(Terms *t, int64_t threads, const Term *body) {
    if (threads < 1 || threads > MAX_THREADS)
        context_fail(t->context, WHORL_INVALID, "par(threads, A): there must be from 1 to %d threads", MAX_THREADS);
    Term draft = combined(TERM_PAR, &body, 1);
    draft.traits &= IS_BROKEN_DOWN | IS_PLACED | FIELDS;
    draft.param[0] = draft.threads = (int)threads;
    return threads == 1 ? body : term_intern(t, draft);
}

const Term *distributed(Terms *t, int64_t ranks, const Term *body) {
    if (ranks < 1 || ranks > MAX_RANKS)
        context_fail(t->context, WHORL_INVALID, "dist(ranks, A): there must be from 1 to 2^24 ranks");
    Term draft = combined(TERM_DIST, &body, 1);
    draft.traits &= FIELDS;
    draft.param[0] = ranks;
    draft.has_directives = true;
    return term_intern(t, draft);
}

const Term *vec(Terms *t, int64_t nu, const Term *body) {
    if (!is_power_of_two(nu) || nu > MAX_LANES_IN_A_TAG)
        context_fail(t->context, WHORL_INVALID, "vec(width, A): the width must be a power of two, up to %d",
                     MAX_LANES_IN_A_TAG);
    Term draft = combined(TERM_VEC, &body, 1);
    draft.traits &= IS_PASS_FREE | FIELDS;
    draft.param[0] = nu;
    return term_intern(t, draft);
}

const Term *stream(Terms *t, int64_t bytes, int64_t packet_bytes, const Term *body) {
    if (packet_bytes < 1 || bytes < 2 * min64(packet_bytes, MAX_SIZE) || bytes > MAX_SIZE)
        context_fail(t->context, WHORL_INVALID,
                     "stream(bytes, packet, A): the packet must be positive, and the bytes from twice that to 2^48");
    Term draft = combined(TERM_STREAM, &body, 1);
    draft.traits &= IS_PASS_FREE | FIELDS;
    draft.param[0] = bytes;
    draft.param[1] = packet_bytes;
    return term_intern(t, draft);
}

void check_factors_match(Terms *t, const Term *left, const Term *right) {
    if (left->columns != right->rows)
        context_fail(t->context, WHORL_INVALID,
                     "mismatched factors: the left one takes %lld values, but the right one gives %lld",
                     (long long)left->columns, (long long)right->rows);
}

const Term *product(Terms *t, const Term *const *factors, int64_t count) {
    for (int64_t i = 1; i < count; i++) check_factors_match(t, factors[i - 1], factors[i]);
    enum { USUAL_FACTORS = 12 };
    const Term *few[USUAL_FACTORS], **kept = count <= USUAL_FACTORS ? few : NEW(t->context, const Term *, count);
    int64_t left = 0;
    for (int64_t i = 0; i < count; i++)
        if (factors[i]->kind != TERM_IDENTITY) kept[left++] = factors[i];
    if (left < 2) return left ? kept[0] : factors[0];
    const Term *known = known_operator(t, TERM_PRODUCT, kept, left);
    return known ? known : term_intern(t, composed(TERM_PRODUCT, kept, left));
}

const Term *kron(Terms *t, const Term *left, const Term *right) {
    int64_t rows = checked_product(t->context, left->rows, right->rows);
    if (left->kind == TERM_IDENTITY && right->kind == TERM_IDENTITY) return identity(t, rows);
    if (left->kind == TERM_IDENTITY && left->rows == 1) return right;
    if (right->kind == TERM_IDENTITY && right->rows == 1) return left;
    const Term *children[] = {left, right}, *known = known_operator(t, TERM_KRONECKER, children, 2);
    if (known) return known;
    Term draft = composed(TERM_KRONECKER, children, 2);
    if (left->kind == TERM_EACH && right->second.length) draft.traits &= ~ANY_MOVE;
    draft.rows = rows;
    draft.columns = checked_product(t->context, left->columns, right->columns);
    return term_intern(t, draft);
}

const Term *direct_sum(Terms *t, const Term *const *parts, int64_t count) {
    if (count == 1) return parts[0];
    Term draft = combined(TERM_DIRECT_SUM, parts, count);
    draft.traits &= ~(unsigned)IS_DIGITWISE;
    draft.rows = draft.columns = 0;
    for (int64_t i = 0; i < count; i++) {
        draft.rows = checked_sum(t->context, draft.rows, parts[i]->rows);
        draft.columns = checked_sum(t->context, draft.columns, parts[i]->columns);
    }
    /* One gather cannot both permute one part and scale another. */
    if (!(draft.traits & (IS_SELECTION | IS_DIAGONAL))) draft.traits &= ~ANY_MOVE;
    for (int64_t i = 0; i < count; i++)
        if (parts[i]->second.length) draft.traits &= ~ANY_MOVE;
    return term_intern(t, draft);
}

const Term *with_children(Terms *t, const Term *term, const Term *const *children) {
    switch (term->kind) {
    case TERM_INVERSE: return inverse(t, children[0]);
    case TERM_TABLE: return table(t, children[0]);
    case TERM_SECOND: return second_diagonal(t, children[0]);
    case TERM_WITH: return with_second(t, children[0], children[1]);
    case TERM_AROUND: return around(t, children[0], children[1]);
    case TERM_FIR: return fir(t, children[0], term->param[0], term->param[1], term->param[2]);
    case TERM_CONVOLUTION: return convolution(t, children, term->count);
    case TERM_BANK:
        return bank(t, (BankForm){term->param[0], term->param[1], term->param[2] != 0}, children[0], children[1]);
    case TERM_COMPACT: return compact(t, children[0]);
    case TERM_IMPORT: return imported(t, imported_name(term), strlen(imported_name(term)), children[0]);
    case TERM_KERNEL: return kernel(t, children[0]);
    case TERM_PAR: return par(t, term->param[0], children[0]);
    case TERM_DIST: return distributed(t, term->param[0], children[0]);
    case TERM_VEC: return vec(t, term->param[0], children[0]);
    case TERM_STREAM: return stream(t, term->param[0], term->param[1], children[0]);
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

const Term *kron_left_first(Terms *t, const Term *left, TermKind between, const Term *right) {
    const Term *first = kron(t, left, identity(t, right->columns));
    if (is_repetition(left) || is_repetition(right)) return kron(t, left, right);
    return PRODUCT(t, kron(t, identity(t, left->rows), right), boundary(t, between, first->rows), first);
}

const Term *conjugated(Terms *t, int64_t n) {
    const Term *signs = diagonal(t, (Number[]){number_decimal(1, 0), number_decimal(-1, 0)}, 2);
    return PRODUCT(t, ATOM(t, TERM_PACK, n), kron(t, identity(t, n), signs), ATOM(t, TERM_UNPACK, n));
}

const Term *on_both_parts(Terms *t, const Term *real) {
    return PRODUCT(t, ATOM(t, TERM_PACK, real->rows), kron(t, real, identity(t, 2)),
                   ATOM(t, TERM_UNPACK, real->columns));
}

bool is_left_first(const Term *term) {
    return term->kind == TERM_PRODUCT && term->count == 3 && term->child[1]->kind == TERM_OVERWRITE &&
           as_repeated(term->child[0]).in_front && as_repeated(term->child[2]).body &&
           term->child[0]->child[0]->rows == term->child[2]->child[0]->rows;
}

void list_axes(Context *context, const Term *term, TermList *factors) {
    if (is_left_first(term)) {
        list_axes(context, term->child[0]->child[1], factors);
        list_axes(context, term->child[2]->child[0], factors);
    } else if (term->kind == TERM_KRONECKER) {
        for (int side = 1; side >= 0; side--) list_axes(context, term->child[side], factors);
    } else {
        PUSH(context, *factors, term);
    }
}
