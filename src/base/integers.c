#include "base/integers.h"

#include <math.h>

static int64_t within_limit(Context *context, bool overflowed, int64_t value) {
    if (overflowed || value > MAX_SIZE || value < -MAX_SIZE)
        context_fail(context, WHORL_TOO_LARGE, "a size or an offset is past the limit of 2^48 elements");
    return value;
}

int64_t checked_product(Context *context, int64_t a, int64_t b) {
    int64_t result = 0;
    bool overflowed = __builtin_mul_overflow(a, b, &result);
    return within_limit(context, overflowed, result);
}

int64_t checked_sum(Context *context, int64_t a, int64_t b) {
    int64_t result = 0;
    bool overflowed = __builtin_add_overflow(a, b, &result);
    return within_limit(context, overflowed, result);
}

int64_t next_power_of_two(int64_t n) {
    int64_t power = 1;
    while (power < n) power *= 2;
    return power;
}

int64_t gcd(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a < 0 ? -a : a;
}

int64_t product_modulo(int64_t a, int64_t b, int64_t modulus) {
    int64_t product = 0;
    if (__builtin_mul_overflow(a, b, &product)) product = (int64_t)(__extension__(__int128) a * b % modulus);
    if (product >= 0 && product < modulus) return product;
    product %= modulus;
    return product < 0 ? product + modulus : product;
}

int64_t power_modulo(int64_t base, int64_t exponent, int64_t modulus) {
    int64_t result = 1 % modulus;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2) result = product_modulo(result, base, modulus);
        base = product_modulo(base, base, modulus);
    }
    return result;
}

int64_t inverse_modulo(int64_t a, int64_t modulus) {
    int64_t remainders[2] = {modulus, a % modulus}, multiples[2] = {0, 1};
    while (remainders[1] != 0) {
        int64_t quotient = remainders[0] / remainders[1];
        int64_t remainder = remainders[0] - quotient * remainders[1], multiple = multiples[0] - quotient * multiples[1];
        remainders[0] = remainders[1];
        remainders[1] = remainder;
        multiples[0] = multiples[1];
        multiples[1] = multiple;
    }
    return product_modulo(multiples[0], 1, modulus);
}

int64_t smallest_prime_factor(int64_t n) {
    if (n % 2 == 0) return 2;
    for (int64_t p = 3; p * p <= n; p += 2)
        if (n % p == 0) return p;
    return n;
}

int64_t largest_prime_factor(int64_t n) {
    int64_t p = 1;
    for (; n > 1; n /= p) p = smallest_prime_factor(n);
    return p;
}

bool is_prime(int64_t n) { return n > 1 && smallest_prime_factor(n) == n; }

bool is_primitive_root(int64_t g, int64_t prime) {
    if (g % prime == 0) return false;
    for (int64_t rest = prime - 1; rest > 1;) {
        int64_t factor = smallest_prime_factor(rest);
        if (power_modulo(g, (prime - 1) / factor, prime) == 1) return false;
        while (rest % factor == 0) rest /= factor;
    }
    return true;
}

int64_t primitive_root(int64_t prime) {
    int64_t g = 1;
    while (!is_primitive_root(g, prime)) g++;
    return g;
}

int64_t divisor_up_to_root(int64_t n, int64_t square) {
    int64_t divisor = max64((int64_t)sqrt((double)square), 1);
    while (n % divisor) divisor--;
    return divisor;
}
