#include "rules/dft.h"

static void coprime_factors(const Term *dft, const Setting *setting, Choices *choices) {
    /* Between passes its permutations are tables of the transform's length, which must stay small beside the data. */
    enum { MAX_INDEXED_LENGTH = 1 << 12 };
    int64_t n = dft->rows;
    if (setting->vec > 1 || setting->in_panels || n > MAX_INDEXED_LENGTH) return;
    for (int64_t m = min64(MAX_RADIX, n / 2); m >= 2; m--)
        if (n % m == 0 && gcd(m, n / m) == 1) offer(choices, m, 0);
}

/* DFT(mn) = CRT⁻¹ · (DFT(m) ⊗ I(n)) · (I(m) ⊗ DFT(n)) · Good, for coprime m and n */
static const Term *expand(Terms *t, const Term *dft, const Setting *setting, Choice factor) {
    int64_t m = factor.value, n = dft->rows / m;
    const Term *chinese_remainders = ATOM(t, TERM_MODULAR, m, n, n * inverse_modulo(n, m), m * inverse_modulo(m, n));
    return PRODUCT(t, inverse(t, chinese_remainders), kron(t, resized(t, dft, m), identity(t, n)),
                   buffer_between(t, m * n, n, setting), kron(t, identity(t, m), resized(t, dft, n)),
                   ATOM(t, TERM_MODULAR, m, n, n, m));
}

const Rule prime_factor = {"prime-factor", SUBJECT_DFT, coprime_factors, expand};
