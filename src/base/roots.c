#include "base/roots.h"

#include <math.h>
#include <stdlib.h>

Complex root_in_octant(int64_t part, int64_t whole) {
    static const long double quarter_pi = 0.785398163397448309615660845819875721L;
    long double angle = quarter_pi * ((long double)part / (long double)whole);
    return (Complex){cosl(angle), sinl(angle)};
}

Roots roots_create(Context *context, int64_t order, int64_t expected_uses) {
    Roots roots = {.order = order};
    int64_t n = llabs(order);
    while (INT64_C(1) << 2 * roots.fine_bits < n) roots.fine_bits++;
    int64_t fine_count = INT64_C(1) << roots.fine_bits, coarse_count = (n >> roots.fine_bits) + 1;
    if (expected_uses <= fine_count + coarse_count) return roots;
    Complex *fine = NEW(context, Complex, fine_count), *coarse = NEW(context, Complex, coarse_count);
    for (int64_t i = 0; i < fine_count; i++) fine[i] = root_in_octant(i, n);
    for (int64_t i = 0; i < coarse_count; i++) coarse[i] = root_in_octant(i << roots.fine_bits, n);
    roots.fine = fine;
    roots.coarse = coarse;
    return roots;
}

Complex root_of_unity(int64_t order, int64_t k) { return roots_at(&(Roots){.order = order}, k); }
