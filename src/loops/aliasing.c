#include "loops/aliasing.h"

#include "base/integers.h"

#include <stdlib.h>

/* What one trip touches lies within an interval, repeated at multiples of a period. */
typedef struct {
    int64_t low, high, period;
} Footprint;

static void add_digit(Footprint *f, Digit digit, int64_t step) {
    int64_t reach = digit.stride.address * (digit.size - 1);
    if (llabs(digit.stride.address) >= step)
        f->period = gcd(f->period, digit.stride.address);
    else
        *(reach < 0 ? &f->low : &f->high) += reach;
}

static Footprint footprint_of(const View *view, const Nest *nest, int64_t step) {
    Footprint f = {view->origin.address, view->origin.address, 0};
    add_digit(&f, (Digit){nest->lanes, view->lane}, step);
    add_digit(&f, (Digit){2, view->imaginary}, step);
    for (int d = 0; d < view->digit_count; d++) add_digit(&f, view->digits[d], step);
    return f;
}

/* If both intervals fit in one step, and all the steps in one period, then an address modulo the period tells its trip.
 * Equal views need no such test, because outputs never overlap. */
bool views_part_cleanly(const View *a, const View *b, const Nest *nest, Stride a_stride, Stride b_stride,
                        int64_t count) {
    if (!stride_equal(a_stride, b_stride)) return false;
    if (view_equal(a, b, nest)) return true;
    if (a->map_moves || b->map_moves) return false;
    int64_t step = llabs(a_stride.address);
    Footprint x = footprint_of(a, nest, step), y = footprint_of(b, nest, step);
    int64_t period = gcd(x.period, y.period), whole_periods = period ? (y.low - x.low) / period * period : 0;
    y.low -= whole_periods;
    y.high -= whole_periods;
    return max64(x.high, y.high) - min64(x.low, y.low) < step && (period == 0 || period >= count * step);
}
