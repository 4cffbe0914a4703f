#include "gen/order.h"

#include "rules/dft.h"

static int64_t first_digit(int64_t n, int64_t radix) { return n % radix == 0 ? radix : smallest_prime_factor(n); }

/* Of the first digits of n, whose product is count. */
static const Term *reversal_of(Terms *t, int64_t count, int64_t n, int64_t radix) {
    int64_t digit = count > 1 ? first_digit(n, radix) : 1;
    if (digit == count) return identity(t, count);
    return PRODUCT(t, kron(t, identity(t, digit), reversal_of(t, count / digit, n / digit, radix)),
                   stride_permutation(t, count, digit));
}

/* Decimation in frequency leaves that order by itself:  R·DFT(mn) = (I(m) ⊗ R·DFT(n)) · (R ⊗ I(n)) · T · (DFT(m) ⊗
 * I(n)) */
static const Term *reversed_dft(Terms *t, const Term *dft, int64_t radix) {
    enum { GOOD_RADIX = 16, LAST_KERNEL = 32 };
    int64_t size = dft->rows, m = first_digit(size, radix);
    if (size <= LAST_KERNEL || m == size) return PRODUCT(t, reversal_of(t, size, size, radix), dft);
    while (size / m > LAST_KERNEL && m * first_digit(size / m, radix) <= GOOD_RADIX) m *= first_digit(size / m, radix);
    const Term *rest = identity(t, size / m);
    return PRODUCT(t, kron(t, identity(t, m), reversed_dft(t, resized(t, dft, size / m), radix)),
                   boundary(t, TERM_IN_PLACE, size), kron(t, reversal_of(t, m, size, radix), rest),
                   twiddles(t, dft, size / m), kron(t, resized(t, dft, m), rest));
}

const Term *digit_reversed(Terms *t, const Term *formula, int64_t radix) {
    if (is_dft(formula)) return reversed_dft(t, formula, radix);
    if (formula->rows > MAX_TRANSFORM_LENGTH)
        context_fail(t->context, WHORL_TOO_LARGE, "the output is too long to reverse its digits");
    return PRODUCT(t, reversal_of(t, formula->rows, formula->rows, radix), formula);
}

const Term *rotated(Terms *t, const Term *dft, int64_t rotation) {
    if (!is_dft(dft) || gcd(rotation, dft->rows) != 1 || dft->rows > MAX_TERM_LEAVES)
        context_fail(t->context, WHORL_INVALID,
                     "--rotation needs one short DFT or IDFT, and must be coprime to its length");
    int64_t *frequencies = NEW(t->context, int64_t, dft->rows);
    for (int64_t k = 0; k < dft->rows; k++) frequencies[k] = product_modulo(k, rotation, dft->rows);
    return PRODUCT(t, permutation(t, frequencies, dft->rows), dft);
}
