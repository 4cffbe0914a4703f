/* The Cooley-Tukey step that fills the lanes, for complex, real and lapped transforms alike. With a radix that gives r
 * values and a rest of size n:
 *
 *     (rest ⊗ lanes(r)) · L(rn, n) · T(rn, n, order) · (radix ⊗ lanes(n))
 *
 * A transpose needs neighbouring values from one kernel, which only a first or a last pass has. So the radix is one
 * kernel, and the rest may be many passes. Where the lanes are already filled, they are plain loops. */
#pragma once

#include "rules/dft.h"

enum {
    TRANSPOSE_LAST = 1 << 0, /* the factors in reverse: the radix takes r values, and transposes as it loads */
    TWIDDLES_FAR = 1 << 1,   /* they join the rest's pass, not the radix's */
    TWIDDLES_COMPACT = 1 << 2,
    TWIDDLES_SPLIT = 1 << 3, /* two multiplications, from two small tables */
    THROUGH_OUTPUT = 1 << 4, /* the output serves as the buffer */
    SWEEP = 1 << 5,          /* the rest works on all r columns as one panel, not on strips */
    LAST_APART = 1 << 6,     /* the last column, one past whole vectors, fills the lanes by itself */
};

const Term *two_stages(Terms *t, const Term *radix, const Term *rest, int64_t order, const Setting *setting,
                       unsigned variant);

/* Whether TWIDDLES_SPLIT is possible, and the table large enough for it to pay. */
bool may_split_twiddles(int64_t r, int64_t n, const Setting *setting);

/* body ⊗ I(n), through the lanes if those are still to be filled. */
const Term *across(Terms *t, const Term *body, int64_t n, const Setting *setting);

/* The term as one kernel, unless it is in one already. */
const Term *as_kernel(Terms *t, const Term *term, const Setting *setting);
