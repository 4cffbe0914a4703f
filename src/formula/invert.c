#include "formula/duals.h"

#include "formula/definition.h"
#include "formula/diagonal.h"
#include "formula/syntax.h"

#include <float.h>
#include <math.h>

static _Noreturn void refuse(Terms *t, const Term *term, const char *reason) {
    Text outline = text_create(t->context);
    formula_print_outline(&outline, term, 0);
    context_fail(t->context, WHORL_INVALID, "inverse(A): %.60s %s", outline.bytes, reason);
}

static long double magnitude(Complex z) { return hypotl(z.re, z.im); }

static const Term *inverted_diagonal(Terms *t, const Term *term) {
    if (term->rows > MAX_TERM_LEAVES || !term_is(term, IS_BROKEN_DOWN)) refuse(t, term, "is too costly to invert");
    Diagonal entries = diagonal_open(t->context, term, NULL);
    Number *inverses = NEW(t->context, Number, term->rows);
    for (int64_t i = 0; i < term->rows; i++) {
        Complex entry = complex_reciprocal(diagonal_at(&entries, i));
        if (!(magnitude(entry) <= DBL_MAX)) refuse(t, term, "has a zero on its diagonal");
        inverses[i] = number_decimal(entry.re, entry.im);
    }
    return diagonal(t, inverses, term->rows);
}

/* Brings the largest entry of column k to the diagonal as a 1, and clears the column's others. Rows are 2n long. */
static bool eliminate(Complex **row, int64_t n, int64_t k) {
    enum { ROUNDINGS = 16 };
    for (int64_t i = k + 1; i < n; i++) {
        if (magnitude(row[i][k]) <= magnitude(row[k][k])) continue;
        Complex *larger = row[i];
        row[i] = row[k];
        row[k] = larger;
    }
    if (!(magnitude(row[k][k]) > ROUNDINGS * DBL_EPSILON)) return false;
    Complex scale = complex_reciprocal(row[k][k]);
    for (int64_t j = k; j < 2 * n; j++) row[k][j] = complex_product(row[k][j], scale);
    for (int64_t i = 0; i < n; i++) {
        Complex factor = {-row[i][k].re, -row[i][k].im};
        for (int64_t j = k; i != k && j < 2 * n; j++)
            row[i][j] = complex_sum(row[i][j], complex_product(factor, row[k][j]));
    }
    return true;
}

/* Gauss-Jordan, on rows whose largest entries are 1. */
static const Term *inverted_matrix(Terms *t, const Term *term) {
    int64_t n = term->rows;
    Complex **row = NEW(t->context, Complex *, n);
    for (int64_t i = 0; i < n; i++) {
        const Number *given = term->numbers + i * n;
        long double largest = LDBL_MIN;
        for (int64_t j = 0; j < n; j++) largest = fmaxl(largest, magnitude(given[j].value));
        row[i] = NEW(t->context, Complex, 2 * n);
        row[i][n + i].re = 1 / largest;
        for (int64_t j = 0; j < n; j++) row[i][j] = complex_product(given[j].value, row[i][n + i]);
    }
    for (int64_t k = 0; k < n; k++)
        if (!eliminate(row, n, k)) refuse(t, term, "is singular");
    Number *entries = NEW(t->context, Number, n * n);
    for (int64_t i = 0; i < n * n; i++) entries[i] = number_decimal(row[i / n][n + i % n].re, row[i / n][n + i % n].im);
    return matrix(t, entries, n, n);
}

static const Term *inverted_transform(Terms *t, const Term *transform) {
    if (transform->kind == TERM_MDCT || transform->kind == TERM_IMDCT) refuse(t, transform, "has no inverse");
    const Term *partner = partner_of(t, transform);
    int64_t length = logical_length(transform->kind, transform->param[0]);
    return PRODUCT(t, scaling(t, number_symbolic(NUMBER_RATIO, length, 1), partner->rows), partner);
}

const Term *inverse_of_any(Terms *t, const Term *term) {
    const int64_t *p = term->param;
    if (is_transform(term)) return inverted_transform(t, term);
    if (term_is(term, IS_SELECTION) && term->rows >= term->columns) return inverse(t, term);
    switch (term->kind) {
    case TERM_REAL: return term;
    case TERM_PACK: return ATOM(t, TERM_UNPACK, p[0]);
    case TERM_UNPACK: return ATOM(t, TERM_PACK, p[0]);
    case TERM_TWIDDLE: return ATOM(t, TERM_TWIDDLE, p[0], p[1], -p[2]);
    case TERM_RAMP:
    case TERM_CHIRP: return ATOM(t, term->kind, p[0], -p[1]);
    case TERM_MATMUL:
    case TERM_GEMM:
    case TERM_POWER: refuse_dual(t, term);
    case TERM_DATA:
    case TERM_DIAGONAL:
    case TERM_TABLE: return inverted_diagonal(t, term);
    default: break;
    }
    if (has_children(term) && term->kind != TERM_INVERSE) return dual_of_operator(t, term, inverse_of_any);
    if (term->rows != term->columns) refuse(t, term, "is not square");
    return inverted_matrix(t, term);
}
