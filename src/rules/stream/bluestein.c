/* The stream tag on a DFT with a large prime factor: a convolution in three trips, with no reordering. */
#include "rules/stream/stream.h"

/* The variant is the number of rows. */
static void lengths_and_rows(const Term *dft, const Setting *setting, Choices *choices) {
    enum { ROWS_IN_FAST_MEMORY = 4, SPLITS_OFFERED = 3 }; /* the row, two buffers and the spectrum */
    if (!needs_padding(dft->rows) || is_short_prime(largest_prime_factor(dft->rows), setting)) return;
    Choices lengths = {.context = choices->context};
    offer_smooth_lengths(2 * dft->rows - 1, setting, &lengths);
    for (int i = 0; i < lengths.list.count; i++) {
        int64_t m = lengths.list.items[i].value, bytes = m * element_bytes(setting->target), offered = 0;
        for (int64_t rows = max64(2, ROWS_IN_FAST_MEMORY * bytes / setting->stream.bytes);
             rows * rows <= 16 * m && offered < SPLITS_OFFERED; rows++) {
            if (m % (rows * setting->vec)) continue;
            offer(choices, m, (unsigned)rows);
            offered++;
        }
    }
}

/* With m = a·b: DFT(a) on the columns, then on each row DFT(b), its part of the spectrum and DFT(b) again, and the
 * columns once more. */
static const Term *expand(Terms *t, const Term *dft, const Setting *setting, Choice choice) {
    int64_t m = choice.value, a = choice.variant, b = m / a;
    TwiddledColumns c = twiddled_columns(t, ATOM(t, TERM_DFT, m), a, setting);
    const Term *rows = kron(t, identity(t, a), ATOM(t, TERM_DFT, b));
    const Term *spectrum =
        compact(t, table(t, PRODUCT(t, stride_permutation(t, m, a), chirp_spectrum(t, dft, m, setting))));
    int64_t gap = setting->target->machine.line_bytes / element_bytes(setting->target);
    const Term *hankel =
        PRODUCT(t, c.columns, fetched(t, m), c.twiddles, ATOM(t, TERM_BUFFER, m, b, b + gap), rows, spectrum,
                boundary(t, TERM_FUSED, m), rows, fetched(t, m), boundary(t, TERM_IN_PLACE, m), sent(t, m, setting),
                c.twiddles, c.columns, fetched(t, m));
    return PRODUCT(t, delivered(t, dft->rows, setting), between_chirps(t, dft, hankel, setting));
}

const Rule stream_bluestein = {"stream-bluestein", SUBJECT_DFT, lengths_and_rows, expand};
