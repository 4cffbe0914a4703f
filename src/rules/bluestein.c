#include "rules/dft.h"

static void lengths(const Term *dft, const Setting *setting, Choices *choices) {
    int64_t n = dft->rows;
    /* Across lanes, a composite length is better split, and the rule kept for its prime. */
    if (needs_padding(n) && (is_prime(n) ? needs_padding(n - 1) : setting->vec > 1))
        offer_smooth_lengths(2 * n - 1, setting, choices);
}

/* ij = ((i + j)² - i² - j²) / 2, so DFT(n) is a Hankel product of chirps, between two opposite chirps. */
const Term *chirp_spectrum(Terms *t, const Term *dft, int64_t m, const Setting *setting) {
    int64_t length = 2 * dft->rows - 1;
    return hankel_spectrum(
        t, PRODUCT(t, window(t, m, length, 0), stored(t, ATOM(t, TERM_CHIRP, length, root_order(dft)), setting)),
        setting);
}

const Term *between_chirps(Terms *t, const Term *dft, const Term *hankel, const Setting *setting) {
    int64_t n = dft->rows, m = hankel->rows;
    const Term *chirp = stored(t, ATOM(t, TERM_CHIRP, n, -root_order(dft)), setting);
    return PRODUCT(t, chirp, window(t, n, m, 0), hankel, window(t, m, n, 0), chirp);
}

static const Term *expand(Terms *t, const Term *dft, const Setting *setting, Choice length) {
    const Term *transform = ATOM(t, TERM_DFT, length.value);
    const Term *spectrum = stored(t, table(t, chirp_spectrum(t, dft, length.value, setting)), setting);
    return between_chirps(t, dft, PRODUCT(t, transform, spectrum, transform), setting);
}

const Rule bluestein = {"bluestein", SUBJECT_DFT, lengths, expand};
