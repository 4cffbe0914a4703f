#include "formula/wavelets.h"

#include "base/integers.h"
#include "formula/operands.h"

const char *const border_names[BORDER_COUNT] = {"symmetric",     "zero",    "periodic",
                                                "periodization", "reflect", "constant"};

/* Both filters with zeros around them. */
static const Term *widened(Terms *t, const Term *filters, int64_t before, int64_t after) {
    int64_t taps = filters->rows / 2;
    return derived(t, kron(t, identity(t, 2), window(t, before + taps + after, taps, -before)), filters);
}

/* From n samples to [sample][band]. */
static const Term *analysis(Terms *t, const WaveletTransform *w, int64_t n) {
    int64_t taps = w->filters->rows / 2, count = band_length(n, taps, w->border);
    Sliding axis = {count, taps, 2, n, 1 - taps + (w->border == BORDER_PERIODIZATION ? taps / 2 : 1), w->border};
    return bank(t, (BankForm){2, 2 * count, true}, w->filters, sliding_term(t, axis));
}

/* From [band][sample] to n samples: the even ones take the even taps, and the odd ones the others. */
static const Term *synthesis(Terms *t, const WaveletTransform *w, int64_t n) {
    int64_t taps = w->filters->rows / 2, length = band_length(n, taps, w->border);
    int64_t delay = w->border == BORDER_PERIODIZATION ? taps / 2 - 1 : taps - 2, each = taps / 2 + delay % 2;
    const Term *phases = PRODUCT(t, on_axis(t, 2, reversal(t, 2), each), stride_permutation(t, 4 * each, 2));
    Sliding axis = {(n + 1) / 2, each, 1, length, (delay + 1) / 2 - (each - 1), BORDER_PERIODIC};
    return bank(t, (BankForm){2, n, true}, derived(t, phases, widened(t, w->filters, delay % 2, delay % 2)),
                sliding_term(t, axis));
}

/* One level, between [rows][columns] and [row band][column band][row][column]. A signal is one row. */
static const Term *one_level(Terms *t, const WaveletTransform *w, const int64_t *n, const int64_t *bands) {
    int64_t rows = w->rank == 2 ? n[0] : 1, band = bands[w->rank - 1];
    const Term *row = w->is_inverse ? synthesis(t, w, n[w->rank - 1])
                                    : PRODUCT(t, stride_permutation(t, 2 * band, 2), analysis(t, w, n[w->rank - 1]));
    if (w->rank == 1) return row;
    const Term *all_rows = kron(t, identity(t, rows), row),
               *columns = kron(t, (w->is_inverse ? synthesis : analysis)(t, w, rows), identity(t, 2 * band));
    return w->is_inverse ? PRODUCT(t, all_rows, columns, kron(t, identity(t, 2), exchanged(t, 2, bands[0], band)))
                         : PRODUCT(t, exchanged(t, bands[0], 4, band), columns, all_rows);
}

static const Term *levels_from(Terms *t, const WaveletTransform *w, const int64_t *n, int64_t levels) {
    int64_t bands[MAX_WAVELET_AXES] = {0}, size = 1;
    for (int i = 0; i < w->rank; i++)
        size = checked_product(t->context, size, bands[i] = band_length(n[i], w->filters->rows / 2, w->border));
    const Term *level = one_level(t, w, n, bands);
    if (levels == 1) return level;
    const Term *deeper =
        DIRECT_SUM(t, levels_from(t, w, bands, levels - 1), ATOM(t, TERM_REAL, ((1 << w->rank) - 1) * size));
    const Term *between = boundary(t, TERM_BUFFER, size << w->rank);
    return w->is_inverse ? PRODUCT(t, level, between, deeper) : PRODUCT(t, deeper, between, level);
}

const Term *wavelet_transform(Terms *t, WaveletTransform w) {
    Context *context = t->context;
    check_operand(t, "a wavelet's filters", w.filters);
    if (w.filters->rows % 2 || !term_is(w.filters, KEEPS_REAL))
        context_fail(
            context, WHORL_INVALID,
            "a wavelet's filters must be an even number of reals: the low-pass taps, and then as many high-pass ones");
    if (w.rank < 1 || w.rank > MAX_WAVELET_AXES)
        context_fail(context, WHORL_INVALID, "a wavelet transform has 1 or 2 axes");
    if (w.levels < 1 || w.levels > MAX_WAVELET_LEVELS)
        context_fail(context, WHORL_INVALID, "a wavelet transform has from 1 to %d levels", MAX_WAVELET_LEVELS);
    for (int i = 0; i < w.rank; i++)
        if (checked_sum(context, w.lengths[i], 0) < 1)
            context_fail(context, WHORL_INVALID, "a wavelet transform's signal must not be empty");
    w.filters = widened(t, w.filters, 0, w.filters->rows / 2 % 2);
    return levels_from(t, &w, w.lengths, w.levels);
}
