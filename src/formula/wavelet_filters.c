#include "formula/wavelet_filters.h"

#include "base/text.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* Past this, long double no longer gives the taps to the last bit of a double. */
enum { MOST_MOMENTS = 20, MOST_TAPS = 2 * MOST_MOMENTS };

typedef long double complex Root;

typedef struct {
    Root at[MOST_TAPS];
    int count;
} Polynomial;

/* Of Σ C(moments - 1 + j, j)·y^j, by Durand and Kerner's iteration. In 4y, its coefficients are of like size. */
static Polynomial half_band_roots(int moments) {
    enum { ROUNDS = 60 }; /* well past convergence, from points on a circle that are off the real axis */
    long double coefficients[MOST_MOMENTS] = {1};
    Polynomial y = {.count = moments - 1};
    for (int j = 1; j < moments; j++) {
        coefficients[j] = coefficients[j - 1] * (moments - 1 + j) / (4 * j);
        y.at[j - 1] = 1.2L * cexpl(I * (0.4L + 6.28L * j / y.count));
    }
    for (int step = 0; step < ROUNDS * y.count; step++) {
        Root *root = &y.at[step % y.count], value = 0, slope = coefficients[y.count];
        for (int j = y.count; j >= 0; j--) value = value * *root + coefficients[j];
        for (const Root *other = y.at; other < y.at + y.count; other++) slope *= other == root ? 1 : *root - *other;
        *root -= value / slope;
    }
    for (int j = 0; j < y.count; j++) y.at[j] /= 4;
    return y;
}

/* Times 1 - zero·w. */
static void add_zero(Polynomial *p, Root zero) {
    for (int j = p->count++; j > 0; j--) p->at[j] -= zero * p->at[j - 1];
}

/* The z within the unit circle for which z + 1/z = 2 - 4y. */
static Root inner_zero(Root y) {
    Root middle = 1 - 2 * y, half_gap = 2 * csqrtl(y * (y - 1));
    return 1 / (cabsl(middle + half_gap) > 1 ? middle + half_gap : middle - half_gap);
}

/* The low-pass filters for analysis and for synthesis, each with a sum of √2. Returns their length. */
static int low_passes(int moments, bool is_symmetric, long double taps[2][MOST_TAPS]) {
    Polynomial y = half_band_roots(moments), filters[2] = {{{1}, 1}, {{1}, 1}};
    for (int j = 0; j < 2 * moments; j++) add_zero(&filters[j % 2], -1);
    for (int j = 0; j < y.count; j++) {
        bool is_for_synthesis =
            y.count > 1 && fabsl(cimagl(y.at[j])) < 1e-9L; /* a symmetric filter has both z and 1/z */
        add_zero(&filters[is_symmetric ? is_for_synthesis : 1], inner_zero(y.at[j]));
        add_zero(&filters[is_symmetric && is_for_synthesis], 1 / inner_zero(y.at[j]));
    }
    for (int f = 0; f < 2; f++) {
        long double sum = 0;
        for (int j = 0; j < filters[f].count; j++) sum += creall(filters[f].at[j]);
        for (int j = 0; j < filters[f].count; j++)
            taps[f][is_symmetric + j] = creall(filters[f].at[j]) * sqrtl(2) / sum;
    }
    return filters[0].count + is_symmetric;
}

const Term *wavelet_filters(Terms *t, const char *name, size_t length, bool for_synthesis) {
    static const struct {
        const char *name;
        int moments;
    } others[] = {{"haar", 1}, {"cdf53", 2}, {"bior2.2", 2}, {"cdf97", 4}, {"bior4.4", 4}};
    for (int i = 0; i < MOST_MOMENTS + LENGTH(others); i++) {
        const char *known = i < MOST_MOMENTS ? formatted(t->context, "db%d", i + 1) : others[i - MOST_MOMENTS].name;
        if (strlen(known) != length || memcmp(known, name, length) != 0) continue;
        long double low[2][MOST_TAPS] = {{0}};
        int count = low_passes(i < MOST_MOMENTS ? i + 1 : others[i - MOST_MOMENTS].moments, i > MOST_MOMENTS, low);
        Number taps[2 * MOST_TAPS];
        for (int j = 0; j < count; j++) {
            taps[j] = number_decimal(low[for_synthesis][j], 0);
            taps[count + j] = number_decimal((j % 2 == for_synthesis ? -1 : 1) * low[!for_synthesis][j], 0);
        }
        return diagonal(t, taps, 2 * count);
    }
    return NULL;
}
