/* For a prime p with generator g:  X[g^i] = x[0] + Σ x[g^j]·w^(g^(i+j)),  a Hankel product of size p - 1. */
#include "rules/dft.h"

enum { LEAST_PRIME = 11 };

static void exact_length(const Term *dft, const Setting *setting, Choices *choices) {
    int64_t p = dft->rows;
    /* A convolution within a convolution is slower than a padded one, and less accurate. */
    if (p >= LEAST_PRIME && is_prime(p) && largest_prime_factor(p - 1) <= MAX_RADIX) offer(choices, p - 1, 0);
}

static void padded_lengths(const Term *dft, const Setting *setting, Choices *choices) {
    int64_t p = dft->rows;
    if (is_prime(p) && needs_padding(p - 1)) offer_smooth_lengths(2 * p - 3, setting, choices);
}

/* The spectrum's first entry is known, and meets x[0] in a 2×2 matrix: that gives X[0], and adds x[0] to all others. */
static const Term *first_entries(Terms *t, const Term *dft, int64_t generator, int64_t m) {
    int64_t p = dft->rows;
    Complex last = root_of_unity(root_order(dft), inverse_modulo(generator, p));
    Number one = number_decimal(1, 0);
    Number mean = m == p - 1 ? number_symbolic(NUMBER_RATIO, m, -1)
                             : number_decimal((-2 - last.re) / (long double)m, -last.im / (long double)m);
    return matrix(t, (Number[]){one, one, one, mean}, 2, 2);
}

static const Term *expand(Terms *t, const Term *dft, const Setting *setting, Choice length) {
    int64_t p = dft->rows, m = length.value, generator = primitive_root(p);
    const Term *powers = ATOM(t, TERM_POWERS, p, generator), *one = identity(t, 1), *transform = ATOM(t, TERM_DFT, m);
    const Term *periodic =
        m == p - 1 ? identity(t, m) : PRODUCT(t, window(t, m, 2 * p - 3, 0), ATOM(t, TERM_CYCLE, 2 * p - 3, p - 1));
    const Term *roots = PRODUCT(t, periodic, window(t, p - 1, p, 1), powers, ATOM(t, TERM_RAMP, p, root_order(dft)));
    const Term *spectrum =
        DIRECT_SUM(t, one, table(t, PRODUCT(t, window(t, m - 1, m, 1), hankel_spectrum(t, roots, setting))));
    const Term *mix = first_entries(t, dft, generator, m);
    /* A GPU's threads should scatter only in shared memory. */
    bool is_staged =
        is_gpu(&setting->target->machine) && !setting->in_kernel && (setting->in_crowding || setting->out_crowding);
    const Term *copy = kron(t, is_staged ? kernel(t, one) : one, identity(t, p)),
               *stage = is_staged ? boundary(t, TERM_BUFFER, p) : copy;
    return PRODUCT(t, copy, stage, inverse(t, powers),
                   DIRECT_SUM(t, one, PRODUCT(t, window(t, p - 1, m, 0), transform, stored(t, spectrum, setting))),
                   DIRECT_SUM(t, setting->in_kernel ? mix : kernel(t, mix), identity(t, m - 1)),
                   setting->in_kernel ? identity(t, m + 1) : boundary(t, TERM_IN_PLACE, m + 1),
                   DIRECT_SUM(t, one, PRODUCT(t, transform, window(t, m, p - 1, 0))), powers, stage, copy);
}

const Rule rader = {"rader", SUBJECT_DFT, exact_length, expand};
const Rule rader_padded = {"rader-padded", SUBJECT_DFT, padded_lengths, expand};
