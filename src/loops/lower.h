/* Lowers a finished formula to loops and kernels. It applies no rule and knows no transform. */
#pragma once

#include "loops/layout.h"
#include "loops/port.h"
#include "machine/machine.h"

typedef struct {
    Layout in, out;
    bool in_place;
    bool input_is_expendable; /* it may be overwritten, and its elements do not overlap */
} Arrays;

/* Each is real where the formula takes or gives only reals. */
Arrays contiguous_arrays(Context *context, const Term *formula, bool in_place);

Program lower_formula(Terms *t, const Target *target, const Term *formula, const Arrays *arrays,
                      const RowSummer *summer);

/* The lanes of the one codelet that can stand in for any kernel with that body and so many instances. */
int plain_lanes(const Target *target, const Term *body, int instances);
