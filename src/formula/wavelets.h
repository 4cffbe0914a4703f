/* Discrete wavelet transforms, as formulas of filter banks. The coefficients are in the order of PyWavelets's
 * ravel_coeffs. */
#pragma once

#include "formula/filters.h"

enum { MAX_WAVELET_AXES = 2, MAX_WAVELET_LEVELS = 32 };

extern const char *const border_names[BORDER_COUNT];
#define KNOWN_BORDERS "symmetric, zero, periodic, periodization, reflect and constant"

typedef struct {
    const Term *filters; /* a real diagonal: the low-pass taps, and then as many high-pass ones */
    Border border;
    bool is_inverse;
    int64_t levels;
    const int64_t *lengths;
    int rank;
} WaveletTransform;

const Term *wavelet_transform(Terms *t, WaveletTransform w);

/* Of each of the two bands that one level makes of n samples. */
static inline int64_t band_length(int64_t n, int64_t taps, Border border) {
    return (n + (border == BORDER_PERIODIZATION ? 1 : taps + taps % 2 - 1)) / 2;
}
