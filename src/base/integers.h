/* Checked sizes, and the number theory that the rules need. */
#pragma once

#include "base/context.h"

/* Sizes and strides stay under this, so that sums of a few of them, in bytes, cannot overflow. */
#define MAX_SIZE (INT64_C(1) << 48)

int64_t checked_product(Context *context, int64_t a, int64_t b);
int64_t checked_sum(Context *context, int64_t a, int64_t b);

static inline int64_t min64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max64(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t ceiling_division(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t round_up(int64_t a, int64_t multiple) { return ceiling_division(a, multiple) * multiple; }
static inline bool is_power_of_two(int64_t n) { return n > 0 && (n & (n - 1)) == 0; }

int64_t next_power_of_two(int64_t n);
int64_t gcd(int64_t a, int64_t b);

/* The largest divisor of n up to the square root of `square`. */
int64_t divisor_up_to_root(int64_t n, int64_t square);
/* In [0, modulus), for any sign of a and b. */
int64_t product_modulo(int64_t a, int64_t b, int64_t modulus);
int64_t power_modulo(int64_t base, int64_t exponent, int64_t modulus);
int64_t inverse_modulo(int64_t a, int64_t modulus);

int64_t smallest_prime_factor(int64_t n);
int64_t largest_prime_factor(int64_t n);
bool is_prime(int64_t n);
bool is_primitive_root(int64_t g, int64_t prime);
int64_t primitive_root(int64_t prime);
