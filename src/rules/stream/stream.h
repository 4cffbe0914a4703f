/* What the rules for the stream tag have in common. Each turns a term into trips over the slow memory: loops over
 * panels that fit the fast one, between tags that fetch ahead and store past the caches. */
#pragma once

#include "rules/dft.h"

/* How many times a table of twiddles must be used, to be small beside the data. */
enum { DATA_PER_TABLE = 16 };

/* A memory limit must hold so many: the buffer, those of its parts, and the tables. */
enum { PANELS_IN_THE_LIMIT = 3 };

/* The other half is for its buffer. */
static inline int64_t panel_room(const Setting *setting) { return setting->stream.bytes / 2; }

static inline const Term *fetched(Terms *t, int64_t n) { return ATOM(t, TERM_PREFETCH, n); }

/* For a trip's result that does not lie where its input did. */
static inline const Term *sent(Terms *t, int64_t n, const Setting *setting) {
    return ATOM(t, setting->stream.is_beyond_caches ? TERM_BYPASS : TERM_PREFETCH, n);
}

/* A term's own result. */
static inline const Term *delivered(Terms *t, int64_t n, const Setting *setting) {
    return setting->in_place ? identity(t, n) : sent(t, n, setting);
}

/* body ⊗ I(count), where each pass sweeps a panel of so many columns before the next starts. */
const Term *in_column_panels(Terms *t, const Term *body, int64_t count, int64_t width, const Setting *setting);

/* For a real or complex DFT(ab): DFT(a) ⊗ I(b) in panels, and T(ab, b) from two small tables that fit them. */
typedef struct {
    const Term *columns, *twiddles;
} TwiddledColumns;

TwiddledColumns twiddled_columns(Terms *t, const Term *dft, int64_t a, const Setting *setting);

/* The widest panel of body's columns that the fast memory holds, up to a packet. */
int64_t panel_width(const Term *body, const Setting *setting);

/* The widest divisor of n up to most, or up to two vectors, preferring whole vectors. */
int64_t divisor_within(int64_t n, int64_t most, int vec);

/* For a real transform. One of odd length costs a whole complex DFT when it is streamed, so its usual rules are faster.
 * But their maps grow with the length. */
static inline bool is_too_long_for_maps(const Term *transform, const Setting *setting) {
    enum { LONGEST_IN_FAST_MEMORIES = 4 };
    bool is_odd = transform->param[0] % 2 && transform->kind != TERM_DCT1 && transform->kind != TERM_DST1;
    return !is_odd || needs_padding(transform->param[0]) ||
           data_bytes(transform, setting->target) >= LONGEST_IN_FAST_MEMORIES * setting->stream.bytes;
}

/* The a for which L(n, a) · DFT(n) takes the least time: 1 where the natural order is as quick as any. */
int64_t rows_for_one_trip(int64_t n, const Target *target);

/* From the DFT of a real signal's m pairs to its frequencies, and back, with V[m] as the imaginary part of V[0]. */
const Term *untangling_without_room(Terms *t, int64_t m, bool backwards, const Setting *setting);
