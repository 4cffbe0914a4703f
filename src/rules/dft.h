/* What the rules for the DFT have in common. Each works for both directions. */
#pragma once

#include "base/integers.h"
#include "rules/rule.h"

/* Past this length, the spills of a kernel cost more than a second pass. */
enum { MAX_RADIX = 64 };

/* A GPU's thread has fewer registers, and a warp of long kernels reaches into too many lines. */
enum { MAX_GPU_RADIX = 32 };
static inline int64_t largest_radix(const Setting *setting) {
    return is_gpu(&setting->target->machine) && !setting->in_kernel ? MAX_GPU_RADIX : MAX_RADIX;
}

/* The order of its root: n for DFT(n) and -n for IDFT(n). */
static inline int64_t root_order(const Term *dft) { return dft->kind == TERM_DFT ? dft->rows : -dft->rows; }
static inline const Term *resized(Terms *t, const Term *dft, int64_t n) { return ATOM(t, dft->kind, n); }
static inline const Term *twiddles(Terms *t, const Term *dft, int64_t n) {
    return ATOM(t, TERM_TWIDDLE, dft->rows, n, root_order(dft));
}

/* y[k] = x[-k mod n] */
static inline const Term *negated_index(Terms *t, int64_t n) {
    return n > 1 ? DIRECT_SUM(t, identity(t, 1), reversal(t, n - 1)) : identity(t, 1);
}

/* The results of two terms on one input, one after the other. */
static inline const Term *stacked(Terms *t, const Term *first, const Term *second) {
    return PRODUCT(t, DIRECT_SUM(t, first, second), ATOM(t, TERM_CYCLE, 2 * first->columns, first->columns));
}

/* The tag between two passes. Its rows are one element further apart where they would crowd the cache. */
const Term *buffer_between(Terms *t, int64_t size, int64_t row, const Setting *setting);

/* The sizes of the kernels to split off n. If n has none, its smallest prime factor. */
void offer_radices(int64_t n, const Setting *setting, Choices *choices);

/* Some quick lengths from least on, for a convolution that may be padded. */
void offer_smooth_lengths(int64_t least, const Setting *setting, Choices *choices);

/* For a diagonal H of size m, a column h = H·1 and F = DFT(m): the vector whose diagonal D makes
 * (F·D·F)[i][j] = h[(i + j) mod m]. Such a Hankel product needs one transform twice, and no inverse. */
const Term *hankel_spectrum(Terms *t, const Term *h, const Setting *setting);

/* Bluestein's DFT from the Hankel product of size m that has this spectrum. */
const Term *chirp_spectrum(Terms *t, const Term *dft, int64_t m, const Setting *setting);
const Term *between_chirps(Terms *t, const Term *dft, const Term *hankel, const Setting *setting);

/* Whether n has a prime factor so large that a padded convolution may beat splitting it. */
static inline bool needs_padding(int64_t n) {
    enum { LARGEST_CHEAP_PRIME = 13 };
    return largest_prime_factor(n) > LARGEST_CHEAP_PRIME;
}

enum { ARRAYS_IN_A_PADDED_STRIP = 4 };

/* Whether a strip of columns of this length, padded for a convolution, fits the fast memory with its buffer. */
static inline bool is_short_prime(int64_t prime, const Setting *setting) {
    return ARRAYS_IN_A_PADDED_STRIP * prime * setting->target->machine.vector_bytes <= setting->stream.bytes;
}

/* A convolution's diagonal, made compact where it would crowd the cache. */
const Term *stored(Terms *t, const Term *diagonal, const Setting *setting);
