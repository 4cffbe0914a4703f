/* The filters of the named wavelets, from the roots of Daubechies's polynomial, in PyWavelets's conventions. */
#pragma once

#include "formula/term.h"

/* The diagonal of the low-pass taps and then the high-pass ones; NULL for an unknown name. */
const Term *wavelet_filters(Terms *t, const char *name, size_t length, bool for_synthesis);

#define KNOWN_WAVELETS "haar, db1 to db20, cdf53 (bior2.2) and cdf97 (bior4.4)"
