#include "rules/real_kinds.h"

#include "formula/definition.h"

typedef struct {
    const Term *signal; /* from the time side to v; for a synthesis it is a signed permutation, given inverted */
    const Term *parts;  /* from the stored reals to the two parts of every frequency */
    const Term *factor; /* r, or for a synthesis its inverse; NULL for 1 */
    bool conjugates;    /* the parts are those of -k for k > n/2 */
} Recipe;

bool is_real_dft(const Term *transform) {
    TermKind kind = transform->kind;
    return !is_dft(transform) && kind != TERM_DCT4 && kind != TERM_DST4 && kind != TERM_MDCT && kind != TERM_IMDCT;
}

bool is_synthesis(const Term *transform) {
    TermKind kind = transform->kind;
    return kind == TERM_IRDFT || kind == TERM_HC2R || kind == TERM_DCT3 || kind == TERM_DST3;
}

int64_t signal_length(const Term *transform) {
    bool is_extended = transform->kind == TERM_DCT1 || transform->kind == TERM_DST1;
    return is_extended ? logical_length(transform->kind, transform->param[0]) : transform->param[0];
}

static const Term *interleaved(Terms *t, const Term *first, const Term *second) {
    return PRODUCT(t, stride_permutation(t, 2 * first->rows, first->rows), stacked(t, first, second));
}

/* y[k] = x[min(k, n - k)] */
static const Term *folded(Terms *t, int64_t n) {
    int64_t half = n / 2 + 1, rest = n - half;
    return rest ? stacked(t, identity(t, half), PRODUCT(t, reversal(t, rest), window(t, rest, half, 1)))
                : identity(t, half);
}

const Term *evens_up_odds_down(Terms *t, int64_t n) {
    int64_t evens = (n + 1) / 2;
    if (n < 2) return identity(t, n);
    const Term *parted =
        PRODUCT(t, window(t, n, 2 * evens, 0), stride_permutation(t, 2 * evens, 2), window(t, 2 * evens, n, 0));
    return PRODUCT(t, DIRECT_SUM(t, identity(t, evens), reversal(t, n - evens)), parted);
}

static const Term *changed_from(Terms *t, int64_t n, int64_t first, const Term *change) {
    if (first >= n) return identity(t, n * change->rows);
    const Term *changed = kron(t, identity(t, n - first), change);
    return first ? DIRECT_SUM(t, identity(t, first * change->rows), changed) : changed;
}

const Term *negated_from(Terms *t, int64_t n, int64_t first) {
    return changed_from(t, n, first, scaling(t, number_decimal(-1, 0), 1));
}

static const Term *part_signs(Terms *t, long double imaginary) {
    return diagonal(t, (Number[]){number_decimal(1, 0), number_decimal(imaginary, 0)}, 2);
}

const Term *conjugated_from(Terms *t, int64_t n, int64_t first) {
    return PRODUCT(t, ATOM(t, TERM_PACK, n), changed_from(t, n, first, part_signs(t, -1)), ATOM(t, TERM_UNPACK, n));
}

/* The imaginary parts of frequencies 0 to n/2, from where a selection finds those strictly between. */
static const Term *inner_frequencies(Terms *t, int64_t n, const Term *from_one_on) {
    int64_t inner = (n - 1) / 2;
    if (inner == 0) return window(t, n / 2 + 1, from_one_on->columns, from_one_on->columns);
    return PRODUCT(t, window(t, n / 2 + 1, inner, -1), window(t, inner, from_one_on->rows, 0), from_one_on);
}

static Recipe fourier_recipe(Terms *t, TermKind kind, int64_t n) {
    int64_t half = n / 2 + 1;
    const Term *stored = identity(t, 2 * half), *real_parts = kron(t, identity(t, half), window(t, 1, 2, 0));
    const Term *imaginary_parts = kron(t, window(t, half, half, 1), window(t, 1, 2, 1));
    if (kind == TERM_IRDFT)
        stored = interleaved(t, real_parts, inner_frequencies(t, n, imaginary_parts));
    else if (kind != TERM_RDFT)
        stored = interleaved(t, window(t, half, n, 0), inner_frequencies(t, n, reversal(t, n)));
    return (Recipe){identity(t, n), PRODUCT(t, kron(t, folded(t, n), identity(t, 2)), stored), NULL, true};
}

/* Makhoul: 2i·w(4n,k)·V[k] = X[n - k] + i·X[k]. A sine transform alternates the signs and reverses X. */
static Recipe makhoul_recipe(Terms *t, int64_t n, bool is_sine, bool synthesises) {
    const Term *order = evens_up_odds_down(t, n), *signs = negated_from(t, n, is_sine ? (n + 1) / 2 : n);
    const Term *parts = interleaved(t, PRODUCT(t, reversal(t, n), window(t, n, n, 1)), identity(t, n));
    return (Recipe){synthesises ? PRODUCT(t, inverse(t, order), signs) : PRODUCT(t, signs, order),
                    PRODUCT(t, parts, is_sine ? reversal(t, n) : identity(t, n)),
                    PRODUCT(t, scaling(t, number_decimal(0, synthesises ? -1 : 2), n),
                            ATOM(t, TERM_RAMP, n, synthesises ? -4 * n : 4 * n)),
                    false};
}

static Recipe recipe_for(Terms *t, const Term *transform) {
    int64_t n = signal_length(transform);
    TermKind kind = transform->kind;
    if (kind == TERM_DHT) /* (1 + i)·V[k] = H[k] + i·H[-k] */
        return (Recipe){identity(t, n), interleaved(t, identity(t, n), negated_index(t, n)),
                        scaling(t, number_decimal(1, 1), n), false};
    if (kind == TERM_DCT1) return (Recipe){folded(t, n), kron(t, folded(t, n), window(t, 2, 1, 0)), NULL, false};
    if (kind == TERM_DST1) { /* the spectrum of an odd signal is imaginary */
        const Term *extended = PRODUCT(t, folded(t, n), window(t, n / 2 + 1, n / 2 - 1, -1));
        const Term *signs = DIRECT_SUM(t, scaling(t, number_decimal(-1, 0), n / 2), identity(t, n / 2));
        return (Recipe){PRODUCT(t, signs, extended), kron(t, extended, window(t, 2, 1, -1)), NULL, true};
    }
    bool is_sine = kind == TERM_DST2 || kind == TERM_DST3;
    return is_sine || kind == TERM_DCT2 || kind == TERM_DCT3 ? makhoul_recipe(t, n, is_sine, is_synthesis(transform))
                                                             : fourier_recipe(t, kind, n);
}

/* For the parts of the listed frequencies. A real DFT also gets exact zeros, whatever the core's rounding. */
static const Term *conjugation(Terms *t, const Term *transform, Frequencies f, int64_t count) {
    int64_t n = signal_length(transform), lower = n / 2 / f.period * f.kept + min64(n / 2 % f.period + 1, f.kept);
    const Term *flip = part_signs(t, -1), *clear = part_signs(t, 0);
    if (transform->kind != TERM_RDFT) return changed_from(t, count, lower, flip);
    int64_t inner = lower - 1 - (n % 2 == 0);
    const Term *runs[4] = {clear};
    int used = 1;
    if (inner > 0) runs[used++] = identity(t, 2 * inner);
    if (n % 2 == 0) runs[used++] = clear;
    if (count > lower) runs[used++] = changed_from(t, count - lower, 0, flip);
    return direct_sum(t, runs, used);
}

const Term *around_core(Terms *t, const Term *transform, const Term *core, Frequencies f) {
    Recipe recipe = recipe_for(t, transform);
    const Term *listed = kron(t, identity(t, signal_length(transform) / f.period), window(t, f.kept, f.period, 0));
    int64_t count = listed->rows;
    const Term *parts = PRODUCT(t, kron(t, listed, identity(t, 2)), recipe.parts);
    const Term *signs = recipe.conjugates ? conjugation(t, transform, f, count) : identity(t, 2 * count);
    const Term *factor = recipe.factor ? table(t, PRODUCT(t, listed, recipe.factor)) : identity(t, count);
    int64_t stored = parts->columns;
    if (is_synthesis(transform)) {
        const Term *reals =
            transform->kind == TERM_IRDFT ? ATOM(t, TERM_UNPACK, stored / 2) : ATOM(t, TERM_REAL, stored);
        return PRODUCT(t, recipe.signal, core, factor, ATOM(t, TERM_PACK, count), signs, parts, reals);
    }
    return PRODUCT(t, transform->kind == TERM_RDFT ? ATOM(t, TERM_PACK, stored / 2) : identity(t, stored),
                   inverse(t, parts), signs, ATOM(t, TERM_UNPACK, count), factor, core, recipe.signal);
}
