/* Long-double complex numbers, and roots of unity that are exact on the axes and symmetric everywhere. */
#pragma once

#include "base/context.h"

#include <stdlib.h>

typedef struct {
    long double re, im;
} Complex;

static inline Complex complex_sum(Complex a, Complex b) { return (Complex){a.re + b.re, a.im + b.im}; }
static inline Complex complex_product(Complex a, Complex b) {
    return (Complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
static inline Complex complex_reciprocal(Complex z) {
    long double square = z.re * z.re + z.im * z.im;
    return (Complex){z.re / square, -z.im / square};
}
static inline bool complex_equal(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }

/* exp(-2πi·k/order). The order may be negative. */
Complex root_of_unity(int64_t order, int64_t k);

/* All roots of one order, each the product of two entries from tables of about √order. */
typedef struct {
    int64_t order;
    int fine_bits;
    const Complex *coarse, *fine; /* NULL where so few roots are wanted that tables do not pay */
} Roots;

Roots roots_create(Context *context, int64_t order, int64_t expected_uses);

/* exp(+i·π/4·part/whole), for an angle in the first octant. */
Complex root_in_octant(int64_t part, int64_t whole);

/* Inline, since long doubles are slow to pass through memory. */
__attribute__((always_inline)) static inline Complex roots_at(const Roots *roots, int64_t k) {
    int64_t n = llabs(roots->order);
    if (k < 0 || k >= n) k = (k % n + n) % n;
    int64_t angle = 8 * k; /* a full turn is 8n */
    bool past_half = angle > 4 * n;
    if (past_half) angle = 8 * n - angle;
    bool past_quarter = angle > 2 * n;
    if (past_quarter) angle = 4 * n - angle;
    bool past_eighth = angle > n;
    if (past_eighth) angle = 2 * n - angle;

    int64_t fine_mask = (INT64_C(1) << roots->fine_bits) - 1;
    Complex w = roots->fine ? complex_product(roots->coarse[angle >> roots->fine_bits], roots->fine[angle & fine_mask])
                            : root_in_octant(angle, n);
    if (past_eighth) w = (Complex){w.im, w.re};
    if (past_quarter) w.re = -w.re;
    if (past_half == (roots->order < 0)) w.im = -w.im;
    return w;
}
