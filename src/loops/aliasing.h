/* Whether a loop may run in place. */
#pragma once

#include "loops/view.h"

/* For two views of one memory, from which a digit was peeled: whether each of its count values has addresses of its
 * own. */
bool views_part_cleanly(const View *a, const View *b, const Nest *nest, Stride a_stride, Stride b_stride,
                        int64_t count);
