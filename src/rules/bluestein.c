#include "rules/dft.h"

static void lengths(const Term *dft, const Setting *setting, Choices *choices) {
    int64_t n = dft->rows;
    /* Across lanes, a composite length is better split, and the rule kept for its prime. */
    if (needs_padding(n) && (is_prime(n) ? needs_padding(n - 1) : setting->vec > 1))
        offer_smooth_lengths(2 * n - 1, setting, choices);
}

/* ij = ((i + j)² - i² - j²) / 2, so DFT(n) is a Hankel product of chirps, between two opposite chirps. */
static const Term *expand(Terms *t, const Term *dft, const Setting *setting, Choice length) {
    int64_t n = dft->rows, m = length.value;
    const Term *chirp = stored(t, ATOM(t, TERM_CHIRP, n, -root_order(dft)), setting), *transform = ATOM(t, TERM_DFT, m);
    const Term *filter = PRODUCT(t, window(t, m, 2 * n - 1, 0), ATOM(t, TERM_CHIRP, 2 * n - 1, root_order(dft)));
    const Term *spectrum = stored(t, table(t, hankel_spectrum(t, filter)), setting);
    return PRODUCT(t, chirp, window(t, n, m, 0), transform, spectrum, transform, window(t, m, n, 0), chirp);
}

const Rule bluestein = {"bluestein", SUBJECT_DFT, lengths, expand};
