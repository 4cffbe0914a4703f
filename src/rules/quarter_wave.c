/* The DCT4, the DST4 and the MDCT: a complex DFT between two twiddles. */
#include "rules/real_kinds.h"
#include "rules/two_stages.h"

/* Entry k is factor · w(8n, start + k·step). */
static const Term *eighth_roots(Terms *t, int64_t count, int64_t n, int64_t start, int64_t step, Number factor,
                                const Setting *setting) {
    const Term *first = start ? scaling(t, number_symbolic(NUMBER_ROOT, 8 * n, start), count) : identity(t, count);
    return stored(t, table(t, PRODUCT(t, scaling(t, factor, count), first, ATOM(t, TERM_RAMP, count, 8 * n / step))),
                  setting);
}

/* (x[2j], x[n - 1 - 2j]), for each j */
static const Term *paired_ends(Terms *t, int64_t n) {
    return PRODUCT(t, stride_permutation(t, n, n / 2), evens_up_odds_down(t, n));
}

/* For even n:  z[j] = (x[2j] + i·x[n - 1 - 2j])·w(8n, 4j + 1),  and  2i·w(2n,k)·Z[k] = X[n - 1 - 2k] + i·X[2k]. */
static const Term *before_dft(Terms *t, int64_t n, const Setting *setting) {
    return PRODUCT(t, eighth_roots(t, n / 2, n, 1, 4, number_decimal(1, 0), setting), ATOM(t, TERM_PACK, n / 2),
                   paired_ends(t, n));
}

static const Term *after_dft(Terms *t, int64_t n, Number factor, const Setting *setting) {
    return PRODUCT(t, inverse(t, paired_ends(t, n)), ATOM(t, TERM_UNPACK, n / 2),
                   eighth_roots(t, n / 2, n, 0, 4, factor, setting));
}

static const Term *after_cosine_dft(Terms *t, int64_t n, long double scale, const Setting *setting) {
    return PRODUCT(t, reversal(t, n), after_dft(t, n, number_decimal(0, scale), setting));
}

/* For odd n, with u the even inputs and then the odd ones reversed and negated:
 * X[k] = 2·Re(w(8n, 2k + 1)·DFT(n)·(w(2n,j)·u[j])). */
static const Term *odd_cosine(Terms *t, int64_t n, bool alternates, const Setting *setting) {
    const Term *after = eighth_roots(t, n, n, 1, 2, number_decimal(2, 0), setting);
    const Term *signs = alternates ? ATOM(t, TERM_RAMP, n, 2) : identity(t, n);
    return PRODUCT(t, ATOM(t, TERM_REAL, n), table(t, PRODUCT(t, signs, after)), ATOM(t, TERM_DFT, n),
                   table(t, PRODUCT(t, ATOM(t, TERM_RAMP, n, 2 * n), negated_from(t, n, (n + 1) / 2))),
                   evens_up_odds_down(t, n), ATOM(t, TERM_REAL, n));
}

static void if_fourth_type(const Term *transform, const Setting *setting, Choices *choices) {
    if (transform->kind == TERM_DCT4 || transform->kind == TERM_DST4) offer(choices, 0, 0);
}

/* The DST4 is the DCT4 of the reversed input, with alternating signs. */
static const Term *expand(Terms *t, const Term *transform, const Setting *setting, Choice unused) {
    int64_t n = transform->rows;
    bool is_sine = transform->kind == TERM_DST4;
    const Term *order = is_sine ? reversal(t, n) : identity(t, n);
    if (n % 2) return PRODUCT(t, odd_cosine(t, n, is_sine, setting), order);
    return PRODUCT(t, is_sine ? after_dft(t, n, number_decimal(2, 0), setting) : after_cosine_dft(t, n, 2, setting),
                   ATOM(t, TERM_DFT, n / 2), before_dft(t, n, setting), order);
}

const Rule quarter_wave = {"quarter-wave", SUBJECT_REAL_TRANSFORM, if_fourth_type, expand};

static void lapped_radices(const Term *transform, const Setting *setting, Choices *choices) {
    int64_t m = transform->param[0] / 2;
    if (transform->kind != TERM_MDCT && transform->kind != TERM_IMDCT) return;
    offer(choices, 1, 0);
    for (int64_t r = min64(MAX_RADIX / 2, m / 2); r >= 2 && !(setting->in_kernel && setting->vec == 1); r--)
        if (m % r == 0) offer(choices, r, 0);
}

/* The quarters (a, b, c, d) as (d, a, reversed c, reversed b). */
static const Term *taps(Terms *t, int64_t n) {
    return PRODUCT(t, DIRECT_SUM(t, identity(t, n), reversal(t, n)), ATOM(t, TERM_ROTATION, 2 * n, -n / 2));
}

/* The MDCT is half the DCT4 of (-d - reversed c, a - reversed b), and the IMDCT its transpose. The sum of the two taps
 * joins the first radix of the DFT, or the copying to them the last. */
static const Term *expand_lapped(Terms *t, const Term *transform, const Setting *setting, Choice choice) {
    int64_t n = transform->param[0], m = n / 2, r = choice.value;
    bool is_inverse = transform->kind == TERM_IMDCT;
    Number one = number_decimal(1, 0);
    const Term *sum = kron(t, matrix(t, (Number[]){one, one}, is_inverse ? 2 : 1, is_inverse ? 1 : 2), identity(t, r));
    const Term *radix = ATOM(t, TERM_DFT, r), *rest = ATOM(t, TERM_DFT, m / r), *core = NULL;
    if (r > 1) {
        core = two_stages(t, is_inverse ? PRODUCT(t, sum, radix) : PRODUCT(t, radix, sum), rest, m, setting,
                          is_inverse ? TRANSPOSE_LAST : 0);
    } else {
        sum = across(t, as_kernel(t, sum, setting), m, setting);
        core = is_inverse ? PRODUCT(t, sum, rest) : PRODUCT(t, rest, sum);
    }
    Number minus = number_decimal(-1, 0);
    const Term *signs = kron(t, diagonal(t, (Number[]){minus, one, minus, minus}, 4), identity(t, m));
    const Term *before = before_dft(t, n, setting), *after = after_cosine_dft(t, n, 1, setting), *both = identity(t, 2);
    return is_inverse ? PRODUCT(t, inverse(t, taps(t, n)), signs, kron(t, both, after), core, before)
                      : PRODUCT(t, after, core, kron(t, both, before), signs, taps(t, n));
}

const Rule lapped = {"lapped", SUBJECT_REAL_TRANSFORM, lapped_radices, expand_lapped};
