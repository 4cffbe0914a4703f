/* Lowers a finished formula to loops and kernels. It applies no rule and knows no transform. */
#pragma once

#include "loops/port.h"
#include "machine/machine.h"

/* One digit of an array's index; the stride counts elements. */
typedef struct {
    int64_t size, stride;
} Axis;

/* Most significant first. With no axes, the array is contiguous. */
typedef struct {
    const Axis *axes;
    int count;
} Layout;

typedef struct {
    Layout in, out;
    bool in_place;
} Arrays;

Program lower_formula(Terms *t, const Target *target, const Term *formula, const Arrays *arrays,
                      const RowSummer *summer);
