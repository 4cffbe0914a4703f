/* Long-double complex numbers, and roots of unity that are exact on the axes and symmetric everywhere. */
#pragma once

#include "base/context.h"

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
Complex roots_at(const Roots *roots, int64_t k);
