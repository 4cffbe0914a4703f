/* A diagonal between a transform and another. The two passes next to it are fused, so the spectrum is never stored, and
 * nothing puts it in order. */
#pragma once

#include "rules/rule.h"

/* One of the two: a transform along the outermost axis, a selection between that and the array, and what is done along
 * the other axes. */
typedef struct {
    const Term *outermost, *selection, *others;
} Flank;

const Term *fused_chain(Terms *t, Flank after, const Term *diagonal, Flank before, const Setting *setting);

/* For a DFT or RDFT of length n = a·b: the transform of a on the columns and the twiddles, which leave rows to be
 * transformed. Row i then has the frequencies i + a·j. */
const Term *down_to_rows(Terms *t, const Term *transform, int64_t a, const Setting *setting);
/* That, the diagonal on the rows' spectra, and back. */
const Term *chain_in_rows(Terms *t, const Term *transform, int64_t a, const Term *diagonal, const Setting *setting);
/* A few values of a for that. */
void offer_rows(const Term *transform, const Setting *setting, Choices *choices);
