#include "rules/stream/trips.h"

#include "base/integers.h"

#include <math.h>

/* By taking the largest factor each time. 0 if a prime factor is too large. */
int trips_needed(int64_t n, int64_t longest) {
    if (largest_prime_factor(n) > longest) return 0;
    int trips = 1;
    for (int64_t factor = longest; n > longest; n /= factor, factor = longest, trips++)
        while (n % factor) factor--;
    return trips;
}

int64_t first_trip_length(int64_t n, int64_t longest) {
    int trips = trips_needed(n, longest);
    if (trips < 2) return trips ? n : 0;
    int64_t length = (int64_t)ceil(pow((double)n, 1.0 / trips) - 1e-6);
    while (length < longest && (n % length || trips_needed(n / length, longest) >= trips)) length++;
    return length;
}

int trip_lengths(int64_t n, int64_t longest, int64_t lengths[MOST_TRIPS]) {
    int count = 0;
    do {
        int64_t length = first_trip_length(n, longest);
        lengths[count] = length ? length : largest_prime_factor(n);
        n /= lengths[count++];
    } while (n > 1);
    return count;
}

const Term *twiddles_of_columns(Terms *t, int64_t rows, Columns columns, int64_t order) {
    int64_t step = max64(columns.step, 1), count = columns.count;
    if (columns.first == 0 && order % step == 0) return ATOM(t, TERM_TWIDDLE, rows * count, count, order / step);
    return table(t, PRODUCT(t, kron(t, identity(t, rows * count), window(t, 1, step, 0)),
                            kron(t, identity(t, rows), window(t, count * step, columns.all, columns.first)),
                            ATOM(t, TERM_TWIDDLE, rows * columns.all, columns.all, order)));
}

const Term *split_twiddles(Terms *t, int64_t rows, Columns columns, int64_t low, int64_t order) {
    int64_t high = columns.count / low, step = max64(columns.step, 1);
    const Term *coarse = twiddles_of_columns(t, rows, (Columns){columns.first, high, columns.all, low * step}, order);
    const Term *fine =
        kron(t, identity(t, high), twiddles_of_columns(t, rows, (Columns){0, low, columns.all, step}, order));
    return PRODUCT(t, exchanged(t, high, rows, low), fine, exchanged(t, rows, high, low),
                   kron(t, coarse, identity(t, low)));
}

/* DFT(mn) = (DFT(m) ⊗ I(n)) · T(mn, n) · …, of which these two factors keep the columns apart. */
const Term *later_trip(Terms *t, TermKind kind, int64_t rows, Columns columns) {
    int64_t low = divisor_up_to_root(columns.count, columns.count),
            order = (kind == TERM_DFT ? 1 : -1) * rows * columns.all;
    return PRODUCT(t, kron(t, ATOM(t, kind, rows), identity(t, columns.count)),
                   split_twiddles(t, rows, columns, low, order));
}
