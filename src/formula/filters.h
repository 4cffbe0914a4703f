/* Convolutions, filter banks and filters on a stream. Each sums overlapping frames of its input with the taps of an
 * operand; docs/signals.md defines them. */
#pragma once

#include "formula/selection.h"

enum { MAX_FILTER_AXES = 3, MAX_BANK_TAPS = 1 << 16 /* they are one kernel */ };

/* One axis: output i is made from so many taps of the extended signal, from start + i·hop on. */
typedef struct {
    int64_t count, taps, hop;
    int64_t length, start;
    Border border;
} Sliding;

static inline int64_t sliding_span(Sliding s) { return (s.count - 1) * s.hop + s.taps; }
static inline Sliding valid_sliding(int64_t count, int64_t taps, int64_t hop) {
    return (Sliding){count, taps, hop, (count - 1) * hop + taps, 0, BORDER_ZERO};
}

/* In the order of whorl_mode. */
typedef enum { MODE_FULL, MODE_SAME, MODE_VALID, MODE_CIRCULAR, MODE_COUNT } Mode;
extern const char *const mode_names[MODE_COUNT];
Sliding sliding_for(Context *context, Mode mode, int64_t length, int64_t taps);

/* The part of the extended signal that its frames cover. */
const Term *sliding_extension(Terms *t, Sliding s);
/* frames · that, and back. The latter fails for any other term. */
const Term *sliding_term(Terms *t, Sliding s);
Sliding sliding_of(Context *context, const Term *term);

/* The kernel, and then the frames of each axis. It is real if the kernel is. */
const Term *convolution(Terms *t, const Term *const *children, int64_t count);
const Term *convolution_on(Terms *t, const Term *kernel, const Sliding *axes, int rank);
/* Returns the rank, or 0 for any other term. */
int axes_of_convolution(Context *context, const Term *convolution, Sliding axes[MAX_FILTER_AXES]);

/* From [channel][n] to [count][filter], of which the first rows are kept, with taps [filter][channel][tap]. Channels
 * are reversed, as taps are. */
typedef struct {
    int64_t filters, rows;
    bool is_real;
} BankForm;
const Term *bank(Terms *t, BankForm form, const Term *taps, const Term *frames);

const Term *fir(Terms *t, const Term *taps, int64_t n, int64_t up, int64_t down);
/* A FIR as a convolution at the high rate, after zeros are put between the samples and before outputs are dropped. */
const Term *fir_at_high_rate(Terms *t, const Term *filter);
/* The same with a filter of that rate between. */
const Term *fir_between_rates(Terms *t, const Term *filter);

/* The transpose of frames. */
const Term *overlap_added(Terms *t, const Term *frames, bool is_real);

/* The definition of a filter, of around or of past, whose state is then all zeros. */
const Term *in_plain_terms(Terms *t, const Term *term);

/* Whether it is real only for speed, as filters and Walsh-Hadamard transforms are, and so takes complex data part by
 * part. */
bool takes_each_part(const Term *formula);
