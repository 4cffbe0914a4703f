/* A list of integers in a few numbers, where it is made of interleaved progressions. A positive number counts the
 * values that follow it. A negative one is a lag -d, and the next counts values x[i] = 2·x[i - d] - x[i - 2d]. */
#pragma once

#include "base/context.h"

typedef LIST(int64_t) Series;

void series_append(Context *context, Series *series, const int64_t *values, int64_t count);
