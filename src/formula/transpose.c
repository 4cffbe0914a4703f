#include "formula/atoms.h"
#include "formula/duals.h"
#include "formula/filters.h"

#include "base/integers.h"
#include "formula/selection.h"

const Term *partner_of(Terms *t, const Term *transform) {
    static const TermKind pairs[][2] = {{TERM_DFT, TERM_IDFT},  {TERM_RDFT, TERM_IRDFT}, {TERM_R2HC, TERM_HC2R},
                                        {TERM_DCT2, TERM_DCT3}, {TERM_DST2, TERM_DST3},  {TERM_MDCT, TERM_IMDCT}};
    for (int i = 0; i < 2 * LENGTH(pairs); i++)
        if (pairs[i / 2][i % 2] == transform->kind) return ATOM(t, pairs[i / 2][!(i % 2)], transform->param[0]);
    return transform;
}

void refuse_dual(Terms *t, const Term *term) {
    context_fail(t->context, WHORL_INVALID, "Whorl knows no transpose or inverse of %s",
                 spelling_of(term->kind)->synopsis);
}

const Term *dual_of_operator(Terms *t, const Term *term, const Term *(*dual)(Terms *, const Term *)) {
    if (term->kind == TERM_IMPORT)
        context_fail(t->context, WHORL_INVALID, "the imported function %s has no transpose or inverse",
                     imported_name(term));
    if (is_filter(term) || term->kind == TERM_WITH || term->kind == TERM_AROUND || term->kind == TERM_SECOND)
        refuse_dual(t, term);
    const Term **children = NEW(t->context, const Term *, term->count);
    for (int64_t i = 0; i < term->count; i++)
        children[term->kind == TERM_PRODUCT ? term->count - 1 - i : i] = dual(t, term->child[i]);
    bool commutes = term->kind != TERM_KRONECKER || term_is(term, IS_LINEAR) || term_is(term, KEEPS_REAL) ||
                    is_directive(term->child[0]) || is_directive(term->child[1]);
    return commutes ? with_children(t, term, children) : kron_left_first(t, children[0], TERM_IN_PLACE, children[1]);
}

/* A diagonal of n entries that are 2^exponent at two places, which may be one or lie past the end, and 1 elsewhere. */
static const Term *weights(Terms *t, int64_t n, int64_t first, int64_t second, int exponent) {
    const Term *runs[5], *weight = scaling(t, number_decimal(exponent > 0 ? 2 : 0.5L, 0), 1);
    int count = 0;
    for (int64_t at = 0; at < n; at += runs[count++]->rows)
        runs[count] = at == first || at == second ? weight
                                                  : identity(t, min64(at < first    ? first
                                                                      : at < second ? second
                                                                                    : n,
                                                                      n) -
                                                                    at);
    return direct_sum(t, runs, count);
}

/* A partner counts the frequencies that are their own negatives half as much as the others. */
static const Term *transposed_transform(Terms *t, const Term *transform) {
    int64_t n = transform->param[0], nyquist = n % 2 ? n + 1 : n / 2;
    const Term *partner = partner_of(t, transform), *real = ATOM(t, TERM_REAL, n);
    Number half = number_decimal(0.5L, 0), two = number_decimal(2, 0);
    switch (transform->kind) {
    case TERM_DFT:
    case TERM_IDFT: return transform;
    case TERM_RDFT: return PRODUCT(t, real, ATOM(t, TERM_DFT, n), window(t, n, n / 2 + 1, 0));
    case TERM_IRDFT:
        return PRODUCT(t, scaling(t, two, n / 2 + 1), weights(t, n / 2 + 1, 0, nyquist, -1), window(t, n / 2 + 1, n, 0),
                       ATOM(t, TERM_IDFT, n), real);
    case TERM_R2HC: return PRODUCT(t, partner, scaling(t, half, n), weights(t, n, 0, nyquist, 1));
    case TERM_HC2R: return PRODUCT(t, scaling(t, two, n), weights(t, n, 0, nyquist, -1), partner);
    case TERM_DCT1: return PRODUCT(t, weights(t, n, 0, n - 1, -1), partner, weights(t, n, 0, n - 1, 1));
    case TERM_DCT2: return PRODUCT(t, partner, weights(t, n, 0, 0, 1));
    case TERM_DCT3: return PRODUCT(t, weights(t, n, 0, 0, -1), partner);
    case TERM_DST2: return PRODUCT(t, partner, weights(t, n, n - 1, n - 1, 1));
    case TERM_DST3: return PRODUCT(t, weights(t, n, n - 1, n - 1, -1), partner);
    default: return partner;
    }
}

static const Term *transposed_matrix(Terms *t, const Term *term) {
    Number *entries = NEW(t->context, Number, term->count);
    for (int64_t i = 0; i < term->count; i++)
        entries[i % term->columns * term->rows + i / term->columns] = term->numbers[i];
    return matrix(t, entries, term->columns, term->rows);
}

/* The sum of the periods. */
static const Term *transposed_cycle(Terms *t, int64_t rows, int64_t period) {
    int64_t count = ceiling_division(rows, period);
    if (count > MAX_TERM_LEAVES) context_fail(t->context, WHORL_TOO_LARGE, "the transposed cycle has too many periods");
    return PRODUCT(t, kron(t, sum_of_all(t, count), identity(t, period)), window(t, count * period, rows, 0));
}

/* Of one that takes some of its inputs, each once: they go back, between zeros. */
static const Term *transposed_choice(Terms *t, const Term *selection) {
    if (selection->columns > MAX_TERM_LEAVES)
        context_fail(t->context, WHORL_TOO_LARGE, "the selection is too long to transpose");
    int64_t *rows = selection_targets(t->context, selection), zero = selection->rows;
    for (int64_t j = 0; j < selection->columns; j++) rows[j] = rows[j] == NO_SOURCE ? zero++ : rows[j];
    return PRODUCT(t, permutation(t, rows, selection->columns), window(t, selection->columns, selection->rows, 0));
}

const Term *transposed(Terms *t, const Term *term) {
    const int64_t *p = term->param;
    if (is_transform(term)) return transposed_transform(t, term);
    if (term_is(term, IS_DIAGONAL)) return term;
    const Number signs[] = {number_decimal(1, 0), number_decimal(-1, 0)};
    switch (term->kind) {
    case TERM_REAL:
    case TERM_REVERSAL:
    case TERM_DIGIT_REVERSAL: return term;
    case TERM_PACK: return PRODUCT(t, kron(t, identity(t, p[0]), diagonal(t, signs, 2)), ATOM(t, TERM_UNPACK, p[0]));
    case TERM_UNPACK: return PRODUCT(t, ATOM(t, TERM_PACK, p[0]), kron(t, identity(t, p[0]), diagonal(t, signs, 2)));
    case TERM_STRIDE: return stride_permutation(t, p[0], p[0] / p[1]);
    case TERM_WINDOW: return window(t, p[1], p[0], -p[2]);
    case TERM_CYCLE: return transposed_cycle(t, p[0], p[1]);
    case TERM_FRAMES: return p[3] == 1 ? overlap_added(t, term, false) : (refuse_dual(t, term), NULL);
    case TERM_MATMUL:
    case TERM_GEMM:
    case TERM_POWER:
    case TERM_PAST:
    case TERM_EXTENSION: refuse_dual(t, term);
    case TERM_MATRIX: return transposed_matrix(t, term);
    case TERM_INVERSE: return term->rows == term->columns ? term->child[0] : transposed_choice(t, term);
    default: return has_children(term) ? dual_of_operator(t, term, transposed) : inverse(t, term);
    }
}
