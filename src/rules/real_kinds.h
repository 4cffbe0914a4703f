/* Most real transforms are one real DFT between moves. A signal v of length n is made from the time side by a selection
 * and signs, and each stored value is the real or the imaginary part of some r[k]·V[k], where V = DFT(n)·v. */
#pragma once

#include "rules/dft.h"

/* The frequencies that an algorithm computes or needs: the first kept of every period. With each k or -k among them. */
typedef struct {
    int64_t period, kept;
} Frequencies;

/* All but the DCT4, the DST4 and the MDCT. */
bool is_real_dft(const Term *transform);
/* Whether it goes from frequencies to time. */
bool is_synthesis(const Term *transform);
int64_t signal_length(const Term *transform);

/* The transform, from a core that takes v to those frequencies, or for a synthesis, them to v. */
const Term *around_core(Terms *t, const Term *transform, const Term *core, Frequencies frequencies);

/* Even indices up, then odd ones down. */
const Term *evens_up_odds_down(Terms *t, int64_t n);
/* I(n), but with -1 from the given index on. */
const Term *negated_from(Terms *t, int64_t n, int64_t first);
/* Conjugates the elements from the given index on. */
const Term *conjugated_from(Terms *t, int64_t n, int64_t first);
