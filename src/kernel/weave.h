/* Turns a kernel's formula into a block. It follows each number through the lanes: permutations move nothing, and the
 * numbers are shuffled into new vectors only where a factor with lanes needs them side by side. */
#pragma once

#include "kernel/spots.h"

/* Builds several instances of body, side by side in the lanes. With planar, even complex-linear arithmetic keeps real
 * and imaginary parts in vectors of their own. `then` is NULL, or a second body that takes the first one's result. */
void weave_kernel(Builder *b, Terms *t, const Term *body, const Term *then, int instances, bool planar, Ends *ends);
