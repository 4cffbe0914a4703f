/* One kernel as a C function, for users who write the loops around it themselves. */
#pragma once

#include "gen/standalone.h"

typedef enum { TWIDDLES_NONE, TWIDDLES_IN, TWIDDLES_OUT } Twiddling;

/* In the arrays' elements. 0 stands for one that is an argument. */
typedef struct {
    int64_t strides[2], distances[2]; /* of the input and the output: between elements, and between transforms */
    Twiddling twiddles;
    bool loops, in_place;
} CodeletForm;

/* Straight-line code for the formula, in each lane by itself unless it is to fill the lanes alone. */
Search *codelet_search(Terms *t, const Target *target, const Term *formula, bool fills_lanes, int options_kept);

/* Prints the function for a finished kernel, and returns its declaration. */
const char *print_codelet(Text *text, Terms *t, const Target *target, const Term *kernel, CodeletForm form,
                          const Wishes *wishes);

Generated generate_codelet(Terms *t, const Target *target, const Term *formula, CodeletForm form, const Wishes *wishes);
