/* The two ways in which fixed point is kept in range, behind rules/fixed_point.h. */
#pragma once

#include "rules/fixed_point.h"

/* I(n) / divisor */
static inline const Term *division(Terms *t, int64_t divisor, int64_t n) {
    return divisor == 1 ? identity(t, n) : scaling(t, number_symbolic(NUMBER_RATIO, divisor, 1), n);
}

int64_t transforms_divisor(Terms *t, const Term *formula);
const Term *divided_in_stages(Terms *t, const Term *finished, int64_t divisor);

int64_t filter_divisor(Terms *t, const Term *filter);
const Term *divided_in_taps(Terms *t, const Term *finished, int64_t divisor);
