/* The steps around a transform. They are moves that join its first and last passes, through a map or a table of its
 * length. For a long transform that would take seconds to make, so there each is a copy of its own. */
#pragma once

#include "formula/term.h"
#include "machine/machine.h"

/* On so many values, followed by zeros. */
const Term *padded(Terms *t, const Target *target, const Term *transform, int64_t given);

/* Only its first values. */
const Term *cut(Terms *t, const Target *target, const Term *transform, int64_t kept);

/* After NumPy's ifftshift, and before its fftshift. */
const Term *shifted(Terms *t, const Target *target, const Term *transform, bool before, bool after);

/* With the ends that count half in a cosine or sine transform scaled. */
const Term *with_conjugate_spectrum(Terms *t, const Target *target, const Term *real_dft);
const Term *orthogonalised(Terms *t, const Target *target, const Term *transform);
