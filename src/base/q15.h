/* 16-bit fixed point, where an integer k stands for k/32768. It is the one type whose reals have two bytes. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum { Q15_ONE = 32768 };

static inline bool is_fixed_point(int real_bytes) { return real_bytes == sizeof(int16_t); }

static inline const char *type_name(int real_bytes) {
    return is_fixed_point(real_bytes) ? "q15" : real_bytes == sizeof(float) ? "f32" : "f64";
}

/* The nearest factor. It is never -1, whose square the targets disagree on. */
static inline int16_t q15_factor(long double value) {
    return (int16_t)fmaxl(1 - Q15_ONE, fminl(Q15_ONE - 1, roundl(value * Q15_ONE)));
}

/* A result, as the targets leave it: halves round up, and what is out of range wraps. */
static inline int16_t q15_result(double exact) { return (int16_t)(int64_t)floor(exact * Q15_ONE + 0.5); }
